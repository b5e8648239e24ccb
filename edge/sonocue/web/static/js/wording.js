// Names and dates as the page writes them. The box's clock may be wrong, so today is the browser's.

export const OUTCOMES = { pending: "", reached: "View reached", skipped: "Skipped", not_obtained: "Not obtained" };

// The month in words, since 07/01 is two different days.
const LONG = new Intl.DateTimeFormat("en-GB", { dateStyle: "long", timeZone: "UTC" });

export const capitalise = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const viewName = ({ side, title }) => `${capitalise(side)} · ${title}`;
export const longDate = (date) => LONG.format(new Date(date));

export function today() {
  const now = new Date();
  const parts = [now.getFullYear(), now.getMonth() + 1, now.getDate()];
  return parts.map((part) => String(part).padStart(2, "0")).join("-");
}
