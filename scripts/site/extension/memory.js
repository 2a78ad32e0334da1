// A kernel takes about 170 MB and an open lesson up to 35 MB, so only the latest few are kept.
import { KERNEL } from "./kernels.js";
import { wordsFor } from "./words.js";

const MOST_OPEN = 2;

/** A notebook's kernel starts when the learner turns to it. Moving on stops the others, but looking back spares one. */
export function saveMemory(app, notebooks, Notification) {
  let latestFirst = [];
  let mostKernels = 1;
  const waiting = new WeakSet();
  const stopped = new WeakSet();
  const cells = (panel) => [...panel.model.cells];
  const isInUse = (panel) => panel.isVisible || cells(panel).some((cell) => cell.executionState === "running");

  async function turnTo(panel) {
    const session = panel.sessionContext;
    mostKernels = latestFirst.includes(panel) ? 2 : 1;
    latestFirst = [panel, ...latestFirst.filter((other) => other !== panel)];
    putAwayTheRest();
    await session.ready;
    if (latestFirst[0] === panel && waiting.delete(session) && !session.session) {
      if (stopped.delete(session) && cells(panel).some((cell) => cell.executionCount)) {
        Notification.info(wordsFor(session.path).kernelWasStopped, { autoClose: 10000 });
      }
      await session.changeKernel({ name: KERNEL });
      session.statusChanged.connect(putAwayTheRest); // one that is busy or starting is stopped afterwards
    }
  }

  function putAwayTheRest() {
    latestFirst = latestFirst.filter((panel) => !panel.isDisposed);
    const all = new Set([...latestFirst, ...notebooks.filter(() => true).reverse()]);
    const kept = latestFirst.slice(0, mostKernels).map((panel) => panel.sessionContext);
    for (const [place, panel] of [...all].entries()) {
      const session = panel.sessionContext;
      if (panel.isDisposed || kept.includes(session) || isInUse(panel)) {
        continue;
      }
      if (session.session && !waiting.has(session)) {
        waiting.add(session);
        stopped.add(session);
        void session.shutdown();
      } else if (place >= MOST_OPEN && !session.session && !panel.model.dirty) {
        panel.close();
      }
    }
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
