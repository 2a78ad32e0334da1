// The course's additions to JupyterLite.
import { updateUntouchedFiles } from "./editions.js";
import { giveKernelsTheFiles, tellSessionsApart } from "./kernels.js";
import { saveMemory } from "./memory.js";
import { addToolbarAndNotices } from "./toolbar.js";

const PACKAGES = [
  "@jupyterlab/apputils",
  "@jupyterlab/coreutils",
  "@jupyterlab/docmanager",
  "@jupyterlab/fileeditor",
  "@jupyterlab/mainmenu",
  "@jupyterlab/notebook",
  "@jupyterlite/services",
];

/** `load` gives the app's own copy of one of its packages. */
export async function makePlugin(load) {
  const lab = Object.assign({}, ...(await Promise.all(PACKAGES.map(load))));
  const settings = JSON.parse(lab.PageConfig.getOption("toolCallLab"));
  const linked = new URLSearchParams(location.search).get("path");
  await replaceCachedPage(settings.page);
  return {
    id: "toolcall-lab:plugin",
    autoStart: true,
    requires: [lab.IDocumentManager, lab.INotebookTracker, lab.IEditorTracker, lab.IMainMenu, lab.IKernelSpecs],
    // The app opens no file until this has finished.
    async activate(app, documents, notebooks, editors, menu, kernelSpecs) {
      const { contents, sessions } = app.serviceManager;
      for (const tracker of [notebooks, editors]) {
        tracker.widgetAdded.connect((_, { context }) => saveInTurn(context));
      }
      // Otherwise the tab that was in front at the last visit would cover the file that the link names.
      void app.restored.then(() => linked && documents.findWidget(linked) && documents.openOrReveal(linked));
      tellSessionsApart(sessions);
      saveMemory(app, notebooks, lab.Notification);
      addToolbarAndNotices({ app, lab, documents, notebooks, editors, menu, settings });
      void app.started.then(() => giveKernelsTheFiles(kernelSpecs, contents));
      await updateUntouchedFiles(contents, settings);
    },
  };
}

/** On a slow laptop, one autosave can overtake another, which JupyterLab reports as a conflict. */
function saveInTurn(context) {
  const save = context.save.bind(context);
  let last = Promise.resolve();
  context.save = () => (last = last.then(save, save));
}

/** The page itself may come from the browser's cache, and be older than its settings. */
async function replaceCachedPage(version) {
  const isCurrent = document.getElementById("toolcall-lab-page")?.dataset.version === version;
  if (!isCurrent && performance.getEntriesByType("navigation")[0].type !== "reload") {
    location.reload();
    await new Promise(() => {});
  }
}
