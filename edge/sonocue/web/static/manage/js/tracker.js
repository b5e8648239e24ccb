// Tracked mode's part of the settings.

import { api } from "./api.js";
import { field, form, menu, tick } from "./controls.js";
import { card, columns, text } from "./parts.js";

const MOST_BYTES = 8000;

async function calibrationFrom(file, saved) {
  if (!file.name) return saved;
  try {
    if (file.size <= MOST_BYTES) return JSON.parse(await file.text());
  } catch {}
  throw new Error(`${file.name} is not a calibration: choose the JSON file that sonocue record takes.`);
}

async function save(values) {
  const settings = await api("GET", "settings");
  const tracker = {
    on: "on" in values,
    address: values.address.trim(),
    device: values.device.trim(),
    calibration: await calibrationFrom(values.calibration, settings.tracker?.calibration),
    lag_ms: Number(values.lag_ms),
    force_device: values.force_device.trim() || null,
    camera: values.camera || null,
  };
  await api("PUT", "settings", { ...settings, tracker });
  return `Saved. Tracked mode is ${tracker.on ? "on" : "off"} from when no exam is open.`;
}

export async function trackerCard() {
  const [{ tracker, grabber }, found] = await Promise.all([api("GET", "settings"), api("GET", "grabbers")]);
  const rig = tracker ?? {};
  const cameras = [...new Set([...found, rig.camera])].filter((name) => name && name !== grabber);
  const fields = [
    tick("Use a tracker", { name: "on", checked: Boolean(rig.on) }),
    field("OpenIGTLink server", "address", { value: rig.address ?? "", maxLength: 255, placeholder: "HOST:PORT" }),
    columns(
      field("Marker's transform", "device", { value: rig.device ?? "", maxLength: 20 }),
      field("Force sensor, if any", "force_device", { value: rig.force_device ?? "", maxLength: 20, required: false }),
    ),
    field("Calibration", "calibration", { type: "file", accept: ".json", required: !tracker, hint: tracker ? "Leave it empty to keep the saved one." : "The file that sonocue record takes." }),
    field("Video lag, in ms", "lag_ms", { type: "number", min: -200, max: 600, value: rig.lag_ms ?? "", hint: "As sonocue record measures it on this equipment." }),
    menu("Probe camera", "camera", [["", "None"], ...cameras.map((name) => [name, name])], rig.camera ?? "", { hint: "Its pictures are never stored or shown." }),
  ];
  return card("Tracked mode", text("Only for a probe with a tracker. Without one, the box guides from the video alone."), form(fields, "Save tracked mode", save));
}
