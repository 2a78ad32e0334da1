// What JupyterLab loads an extension through. Written out, it saves the course a JavaScript build.
{
  const here = document.currentScript.src;
  let shared;
  (window._JUPYTERLAB ??= {})["toolcall-lab"] = {
    init(scope) {
      shared = scope;
    },
    async get(file) {
      const { makePlugin } = await import(new URL(file, here));
      const plugin = await makePlugin(async (name) => (await Object.values(shared[name])[0].get())());
      return () => plugin;
    },
  };
}
