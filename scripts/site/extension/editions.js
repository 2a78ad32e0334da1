// JupyterLite saves a lesson in the browser as soon as it opens, and that copy hides the host's.
// So each published file is marked with its edition, a fingerprint of its text: see contents.py.
// A copy that still fits its mark was not edited. The site's first release left no marks, so its editions are listed.

const MARK = /\n# Edition (\w+):.*\n/;

function fingerprint(texts) {
  let value = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(texts.join("\0"))) {
    value = BigInt.asUintN(64, (value ^ BigInt(byte)) * 0x100000001b3n);
  }
  return value.toString(16);
}

function read(content) {
  if (typeof content === "string") {
    return { mark: content.match(MARK)?.[1], texts: [content.replace(MARK, "")] };
  }
  const cells = content.cells.map((cell) => [cell.cell_type, [cell.source].flat().join("")]);
  const texts = cells.filter(([, source]) => /[^ \n]/.test(source)).map((cell) => cell.join(":"));
  return { mark: content.metadata.edition, texts };
}

/** Whether the learner has edited a published file, and whether the host has a later edition of it. */
export async function compare(contents, path, settings) {
  const isSaved = path in settings.editions && (await contents.get(path, { content: false })).format;
  if (!isSaved) {
    return { edited: false, outdated: false };
  }
  const { mark, texts } = read((await contents.get(path, { content: true })).content);
  const [text, latest] = [fingerprint(texts), settings.editions[path]];
  const origin = mark ?? settings.unmarkedEditions[path];
  const edited = text !== origin && text !== latest;
  // An unmarked lesson holds the outputs that it was published with, so it is replaced even if its text is the latest.
  return { edited, outdated: (edited ? origin : mark) !== latest };
}

export async function updateUntouchedFiles(contents, settings) {
  const update = async (path) => {
    const { edited, outdated } = await compare(contents, path, settings);
    if (outdated && !edited) {
      await contents.delete(path); // the browser's copy, which uncovers the host's
    } else if (edited && path.endsWith(".ipynb")) {
      await removeStrayCommas(contents, path);
    }
  };
  // A copy that cannot be read is left alone.
  await Promise.all(Object.keys(settings.editions).map((path) => update(path).catch(console.warn)));
}

/** The first release published outputs, which JupyterLite saved with a comma before every line but the first. */
async function removeStrayCommas(contents, path) {
  const { content } = await contents.get(path, { content: true });
  const outputs = content.metadata.edition ? [] : content.cells.flatMap((cell) => cell.outputs ?? []);
  const garbled = outputs.filter(({ text }) => typeof text === "string" && /\n,/.test(text) && !/\n[^,]/.test(text));
  if (garbled.length) {
    garbled.forEach((output) => (output.text = output.text.replaceAll("\n,", "\n")));
    await contents.save(path, { type: "notebook", format: "json", content });
  }
}
