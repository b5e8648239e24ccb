// The box's API, as whoever has signed in. The token lasts as long as the browser's tab.

import { html } from "../../js/dom.js";
import { refusal, request, send, silence } from "../../js/request.js";

const KEY = "sonocue-token";

export const hasToken = () => sessionStorage.getItem(KEY) !== null;
export const forgetToken = () => sessionStorage.removeItem(KEY);
export const keepToken = ({ token }) => sessionStorage.setItem(KEY, token);

// Gives `work` the headers that say who is asking, and tells the page if they no longer do.
async function signed(work) {
  const token = sessionStorage.getItem(KEY);
  try {
    return await work(token ? { Authorization: `Bearer ${token}` } : {});
  } catch (error) {
    const stillOurs = token && token === sessionStorage.getItem(KEY);
    if (error.status === 401 && stillOurs) dispatchEvent(new Event("sessionended"));
    throw error;
  }
}

export const api = (method, path, body, patienceMs) =>
  signed((headers) => request(method, `/api/${path}`, body, { headers, patienceMs }));

export const fetchBlob = (path, patienceMs) =>
  signed(async (headers) => (await send("GET", `/api/${path}`, undefined, { headers, patienceMs })).blob());

// A plain link could not carry the token.
export async function download(path, name) {
  const href = URL.createObjectURL(await fetchBlob(path));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

// Only XMLHttpRequest reports how much has been sent.
export const upload = (path, file, onProgress) =>
  signed((headers) => new Promise((resolve, reject) => {
    const xhr = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    xhr.open("PUT", `/api/${path}`);
    for (const header of Object.entries({ ...headers, "Content-Type": "application/octet-stream" })) {
      xhr.setRequestHeader(...header);
    }
    xhr.upload.onprogress = ({ loaded, total }) => onProgress?.(loaded / total);
    xhr.onload = () => (xhr.status < 300 ? resolve(xhr.response) : reject(refusal(xhr.status, xhr.response)));
    xhr.onerror = () => reject(silence());
    xhr.send(file);
  }));
