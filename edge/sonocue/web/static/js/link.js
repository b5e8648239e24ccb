// The socket to the box: asks for one reading at a time, notices silence, and reconnects.

const STALE_MS = 700;
const SILENT_MS = 4000;
const RETRY_MS = 500;

// Calls `onReading` only while the box's clock advances, and `onStale` when it stops or the socket
// drops. Returns a function that sends a command.
export function connect({ onReading, onStale }) {
  let socket, clock, staleTimer, reopenTimer;

  function send(command) {
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(command));
  }

  function reopenAfter(delay) {
    clearTimeout(reopenTimer);
    reopenTimer = setTimeout(open, delay);
  }

  function read() {
    send({ do: "read" });
    reopenAfter(SILENT_MS); // a pulled cable closes nothing
  }

  function receive({ data, target }) {
    clearTimeout(reopenTimer);
    // A hidden tab gets no animation frames, so it stops asking.
    requestAnimationFrame(() => target === socket && target.onmessage && read());
    const reading = JSON.parse(data);
    // One reading cannot show that the loop is running: it takes two with different times.
    const advanced = clock !== undefined && reading.t !== clock;
    clock = reading.t;
    if (!advanced) return;
    expectReading();
    onReading(reading);
  }

  function expectReading() {
    clearTimeout(staleTimer);
    staleTimer = setTimeout(onStale, STALE_MS);
  }

  function forget() {
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
  }

  function open() {
    if (socket) forget();
    clock = undefined;
    socket = new WebSocket(new URL("live", location.href).href.replace(/^http/, "ws"));
    socket.onopen = read;
    socket.onmessage = receive;
    socket.onclose = () => {
      forget();
      onStale();
      reopenAfter(RETRY_MS);
    };
    reopenAfter(SILENT_MS);
  }

  open();
  expectReading();
  return send;
}
