// Starts `kbann lsp` for `.rules` files. The server does everything else.

const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const server = { command: workspace.getConfiguration("kbann").get("path"), args: ["lsp"] };
  client = new LanguageClient("kbann", "kbann", server, { documentSelector: [{ language: "rules" }] });
  return client.start();
};

exports.deactivate = () => client?.stop();
