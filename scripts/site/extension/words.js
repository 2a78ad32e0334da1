// What the extension says. JupyterLab cuts a notice at 140 characters.

const ENGLISH = {
  download: "Download",
  reset: "Reset",
  help: "Help",
  cancel: "Cancel",
  helpPage: "docs/help.md",
  helpTitle: "Using Tool Call Lab",
  errorsTitle: "Errors and Their Fixes",
  askToReset: "Start again from the published file? If you have edited it, your version is kept as a copy.",
  laterEdition: "This file has been updated since you edited it. If you get the new one, yours is kept as a copy.",
  getLater: "Get the new one",
  keptAs: (name) => `Your version is kept as ${name}.`,
  openCopy: "Open it",
  needsRestart: (name) => `To use your edit to ${name}, restart the kernel and run the lesson from the top.`,
  restart: "Restart",
  kernelWasStopped: "This lesson's kernel was stopped to save memory. Run its cells again from the top.",
};

const CHINESE = {
  download: "下载",
  reset: "重置",
  help: "帮助",
  cancel: "取消",
  helpPage: "docs/help.zh.md",
  helpTitle: "Tool Call Lab 使用帮助",
  errorsTitle: "常见错误及修正（英文）",
  askToReset: "要从发布的版本重新开始吗？如果你修改过，你的版本会另存为副本。",
  laterEdition: "在你修改之后，这个文件有了新版本。获取新版本时，你的版本会另存为副本。",
  getLater: "获取新版本",
  keptAs: (name) => `你的版本已另存为 ${name}。`,
  openCopy: "打开",
  needsRestart: (name) => `要让 ${name} 的修改生效，请重启内核，再从头运行这一课。`,
  restart: "重启",
  kernelWasStopped: "为了节省内存，这一课的内核曾被停止。请从头重新运行单元格。",
};

/** Chinese for a Chinese lesson, and for everything in the Chinese entrance. */
export function wordsFor(path) {
  return path.startsWith("notebooks/zh/") || /\/lab-zh\/(index\.html)?$/.test(location.pathname) ? CHINESE : ENGLISH;
}
