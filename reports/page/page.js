"use strict";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Puts a button after a command. The clipboard's API is absent from a page that another machine serves over http.
function addCopyButton(command) {
  const button = element("button", { type: "button", className: "button copy", ariaLive: "polite" }, "Copy");
  button.onclick = async () => {
    let copied = true;
    try {
      await navigator.clipboard.writeText(command.textContent);
    } catch {
      getSelection().selectAllChildren(command);
      copied = document.execCommand("copy");
    }
    button.textContent = copied ? "Copied" : "Selected";
  };
  button.onblur = () => { button.textContent = "Copy"; };
  command.after(button);
}

document.querySelectorAll(".command").forEach(addCopyButton);
