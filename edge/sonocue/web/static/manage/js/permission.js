// What a technician must know before letting a simulation-only model give cues from a real scanner.

import { api } from "./api.js";

export const RISK =
  "This model has only ever seen a simulated neck. On a real person its cues may point the wrong way, " +
  "and it may say that a view is reached when it is not. Allow it only for research or training, " +
  "with someone present who can judge the picture.";

export const modelName = ({ id, serial }) => `${serial === null ? "unreadable model" : `serial ${serial}`}${id === "demo" ? " (built in)" : ""}`;
export const setAllowed = ({ id }, allowed) => api("PUT", `models/${id}/allowed`, { allowed });
