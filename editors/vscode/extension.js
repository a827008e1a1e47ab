// Starts `kbann lsp` for `.rules` files. The server does everything else.

const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = (context) => {
  // The workspace may be untrusted. Started there, a relative path or Windows' own search could run a program from it.
  const options = { cwd: context.extensionPath };
  const server = { command: workspace.getConfiguration("kbann").get("path"), args: ["lsp"], options };
  client = new LanguageClient("kbann", "kbann", server, {
    documentSelector: [{ language: "rules" }],
    // Sends the settings at the start, and again when they change or the workspace becomes trusted.
    synchronize: { configurationSection: "kbann" },
  });
  return client.start();
};

exports.deactivate = () => client?.stop();
