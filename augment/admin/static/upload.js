// Sends the chosen files in parts, and then the form, which names the upload.
import { $ } from "../page.js";
import { post } from "../server.js";

const PART = 400_000;
const form = $("set-up");
const chooser = $("files");
const { mostFiles, mostBytes, limits } = chooser.dataset;

async function send(files) {
  const key = [...crypto.getRandomValues(new Uint8Array(8))].map((n) => n.toString(16).padStart(2, "0")).join("");
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  if (!files.length) throw new Error("Choose the files to upload.");
  if (files.length > mostFiles || bytes > mostBytes) throw new Error(limits);
  Object.assign($("sent"), { max: bytes, value: 0, hidden: false });
  for (const [number, file] of files.entries()) {
    for (let offset = 0; offset < file.size; offset += PART) {
      const body = file.slice(offset, offset + PART);
      await post(`uploads/${key}?${new URLSearchParams({ number, name: file.name, offset })}`, {}, { body, signal: null });
      $("sent").value += body.size;
    }
  }
  return key;
}

chooser.addEventListener("change", () => (form.elements.text.value = "upload"));
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  $("start").disabled = $("refusal").hidden = true;
  try {
    if (!form.querySelector("[name=sense]:checked")) throw new Error("Choose at least one sense.");
    if (new FormData(form).get("text") === "upload") form.elements.upload.value = await send([...chooser.files]);
    form.submit();
  } catch (error) {
    const isCut = error.name !== "Error";
    Object.assign($("refusal"), { textContent: isCut ? "The upload was cut off. Try again." : error.message, hidden: false });
    $("start").disabled = false;
    $("sent").hidden = true;
  }
});
addEventListener("pageshow", () => ($("start").disabled = false));
