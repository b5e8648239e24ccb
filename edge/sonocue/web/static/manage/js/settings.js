// The box's settings. Health shows them all, and the wizard one at a time.

import { byId, setText } from "../../js/dom.js";
import { api } from "./api.js";
import { form, menu } from "./controls.js";
import { boxNameField } from "./fields.js";

const PROVIDERS = [["cpu", "CPU"], ["litert", "CPU, with LiteRT"], ["cuda", "CUDA (Jetson)"], ["tensorrt", "TensorRT (Jetson)"]];

const FIELDS = {
  name: ({ name }) => boxNameField(name),
  async grabber({ grabber }) {
    const found = await api("GET", "grabbers");
    const options = [["", "Whichever is plugged in"], ...found.map((name) => [name, name])];
    if (grabber && !found.includes(grabber)) options.push([grabber, `${grabber} (not listed now)`]);
    return menu("Grabber", "grabber", options, grabber ?? "", { hint: "Choose one only if there are several." });
  },
  provider: ({ provider }) => menu("Run the model on", "provider", PROVIDERS, provider, { hint: "The checks show which one really ran." }),
};

export async function settingsForm(names, label, options) {
  const settings = await api("GET", "settings");
  async function save(values) {
    const changed = { ...(await api("GET", "settings")), ...values }; // another form may have saved since
    await api("PUT", "settings", { ...changed, grabber: changed.grabber || null });
    setText(byId("box-name"), changed.name);
    return "Saved.";
  }
  return form(await Promise.all(names.map((name) => FIELDS[name](settings))), label, save, options);
}
