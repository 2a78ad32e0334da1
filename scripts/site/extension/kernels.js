// Kernels: which ones run, and what they start with.
import { wordsFor } from "./words.js";

const KERNEL = "python";
const MOST_KERNELS = 2; // each takes about 200 MB
const LARGEST_FILE = 5e6;

/** JupyterLite hands a notebook the session of any other with the same file name, whatever its folder. */
export function tellSessionsApart(sessions) {
  const startNew = sessions.startNew.bind(sessions);
  sessions.startNew = (options, ...rest) => startNew({ ...options, name: options.path }, ...rest);
}

/** A notebook's kernel starts when the learner turns to it, and stops when they have moved on twice. */
export function keepFewKernels(app, notebooks, Notification) {
  let latestFirst = [];
  const waiting = new WeakSet();
  const stopped = new WeakSet();

  async function turnTo(panel) {
    const session = panel.sessionContext;
    latestFirst = [session, ...latestFirst.filter((other) => other !== session && !other.isDisposed)];
    stopTheRest();
    await session.ready;
    if (latestFirst[0] === session && waiting.delete(session) && !session.session) {
      if (stopped.delete(session) && [...panel.model.cells].some((cell) => cell.executionCount)) {
        Notification.info(wordsFor(session.path).kernelWasStopped, { autoClose: 10000 });
      }
      await session.changeKernel({ name: KERNEL });
      session.statusChanged.connect(stopTheRest); // one that is busy or starting is stopped afterwards
    }
  }

  function stopTheRest() {
    for (const session of latestFirst.slice(MOST_KERNELS)) {
      const isInView = notebooks.find((panel) => panel.sessionContext === session && panel.isVisible);
      if (session.session && !waiting.has(session) && !isInView && !isRunningCells(session)) {
        waiting.add(session);
        stopped.add(session);
        void session.shutdown();
      }
    }
  }

  function isRunningCells(session) {
    const panel = notebooks.find((panel) => panel.sessionContext === session);
    return panel && [...panel.model.cells].some((cell) => cell.executionState === "running");
  }

  notebooks.widgetAdded.connect((_, { sessionContext }) => {
    sessionContext.kernelPreference = { ...sessionContext.kernelPreference, shouldStart: false };
    if (!sessionContext.session) {
      waiting.add(sessionContext);
    }
  });
  void app.restored.then(() => {
    const turn = () => notebooks.currentWidget?.isVisible && turnTo(notebooks.currentWidget);
    app.shell.currentChanged.connect(() => setTimeout(turn));
    turn();
  });
}

/** Run start_kernel.py in every new kernel, before any cell. */
export function giveKernelsTheFiles(kernelSpecs, contents) {
  const create = kernelSpecs.factories.get(KERNEL);
  kernelSpecs.factories.set(KERNEL, async (options) => {
    const kernel = await create(options);
    const started = start(kernel, contents).catch(console.error);
    const handleMessage = kernel.handleMessage.bind(kernel);
    kernel.handleMessage = (message) => started.then(() => handleMessage(message));
    return kernel;
  });
}

async function start(kernel, contents) {
  const script = await fetch(new URL("start_kernel.py", import.meta.url));
  const given = JSON.stringify({ folder: kernel.location, files: await filesIn(contents, "") });
  await kernel.executeRequest({ code: `${await script.text()}\nstart(**json.loads(${JSON.stringify(given)}))` });
}

/** Each file below a folder, but for notebooks and pages, as [path, format, content]. */
async function filesIn(contents, folder) {
  const { content: entries } = await contents.get(folder, { content: true });
  const read = async ({ path, type, size }) => {
    if (type === "directory") {
      return filesIn(contents, path);
    }
    if (/\.(ipynb|md)$/.test(path) || size > LARGEST_FILE) {
      return [];
    }
    const { format, content } = await contents.get(path, { content: true });
    return [[path, format, content]];
  };
  // A file that the host fails to send must not keep the kernel from starting.
  return (await Promise.all(entries.map((entry) => read(entry).catch(() => [])))).flat();
}
