// Download, Reset and Help above each lesson and weather_tool.py, and the notices that go with them.
import { compare } from "./editions.js";
import { wordsFor } from "./words.js";

const ERRORS_PAGE = "docs/errors.md";

export function addToolbarAndNotices({ app, lab, documents, notebooks, editors, menu, settings }) {
  const { Dialog, Notification, PathExt, ToolbarButton } = lab;
  const { contents } = app.serviceManager;
  const open = (path) => documents.openOrReveal(path);

  /** Put the published file back. An edited one is kept beside it, under another name. */
  async function reset(context) {
    const { path } = context;
    await context.save();
    const { edited } = await compare(contents, path, settings);
    const copy = edited && (await contents.copy(path, PathExt.dirname(path)));
    await documents.deleteFile(path);
    open(path);
    if (copy) {
      const words = wordsFor(path);
      const actions = [{ label: words.openCopy, callback: () => open(copy.path) }];
      Notification.success(words.keptAs(copy.name), { autoClose: 20000, actions });
    }
  }

  async function askToReset(context) {
    const words = wordsFor(context.path);
    const buttons = [Dialog.cancelButton({ label: words.cancel }), Dialog.okButton({ label: words.reset })];
    const answer = await lab.showDialog({ title: PathExt.basename(context.path), body: words.askToReset, buttons });
    if (answer.button.accept) {
      await reset(context);
    }
  }

  function addButtons(widget) {
    const { context, toolbar } = widget;
    const words = wordsFor(context.path);
    const add = (name, onClick) => {
      const button = new ToolbarButton({ label: words[name], onClick });
      toolbar.insertBefore("spacer", name, button) || toolbar.addItem(name, button);
      return button;
    };
    add("download", () => app.commands.execute("docmanager:download"));
    if (context.path in settings.editions) {
      const button = add("reset", () => askToReset(context));
      context.pathChanged.connect(() => button.setHidden(!(context.path in settings.editions)));
    }
    add("help", () => open(words.helpPage));
  }

  /** A newer notice takes the place of an older one of its kind. With no message, that one just goes. */
  const notices = {};
  function notify(kind, message, label, callback) {
    if (notices[kind]) {
      Notification.dismiss(notices[kind]);
    }
    notices[kind] = message && Notification.info(message, { autoClose: false, actions: [{ label, callback }] });
  }

  async function offerLaterEdition() {
    const context = app.shell.currentWidget?.context;
    const { edited, outdated } = context ? await compare(contents, context.path, settings) : {};
    if (context === app.shell.currentWidget?.context) {
      const words = wordsFor(context?.path ?? "");
      notify("edition", edited && outdated && words.laterEdition, words.getLater, () => reset(context));
    }
  }

  function offerRestart(_, { type, newValue }) {
    const running = () => notebooks.filter((panel) => panel.sessionContext.session?.kernel);
    if (type === "save" && newValue.path.endsWith(".py") && running().length) {
      const words = wordsFor(notebooks.currentWidget.context.path);
      const restart = () => running().forEach((panel) => panel.sessionContext.restartKernel());
      notify("restart", words.needsRestart(newValue.name), words.restart, restart);
    }
  }

  notebooks.widgetAdded.connect((_, widget) => addButtons(widget));
  editors.widgetAdded.connect((_, widget) => addButtons(widget));
  contents.fileChanged.connect(offerRestart);
  void app.restored.then(() => {
    app.shell.currentChanged.connect(offerLaterEdition);
    return offerLaterEdition();
  });

  const words = wordsFor("");
  const pages = { [words.helpPage]: words.helpTitle, [ERRORS_PAGE]: words.errorsTitle };
  app.commands.addCommand("toolcall-lab:page", { label: ({ path }) => pages[path], execute: ({ path }) => open(path) });
  menu.helpMenu.addGroup(Object.keys(pages).map((path) => ({ command: "toolcall-lab:page", args: { path } })), -1);
}
