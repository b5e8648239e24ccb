// Pairing the operator's tablet.

import { text } from "../parts.js";
import { tabletsCard } from "../tablets.js";

export async function showTablet({ known, signal }) {
  const advice = text("A paired tablet shows guidance without signing in. It must be on the same network as the box, or on its direct cable.");
  return [advice, await tabletsCard(signal, (tablets) => known.learn({ tablets }))];
}
