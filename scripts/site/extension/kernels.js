// How a kernel starts.

export const KERNEL = "python";
const LARGEST_FILE = 5e6;

/** JupyterLite hands a notebook the session of any other with the same file name, whatever its folder. */
export function tellSessionsApart(sessions) {
  const startNew = sessions.startNew.bind(sessions);
  sessions.startNew = (options, ...rest) => startNew({ ...options, name: options.path }, ...rest);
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
