// The key that every change needs beside the cookie. See session.go.

const handedOver = document.cookie.match(/(?:^|; )gatekeeper_key=(\w+)/)?.[1];
if (handedOver) {
  document.cookie = "gatekeeper_key=; Path=/; Max-Age=0";
  localStorage.setItem("key", handedOver);
}

document.addEventListener("htmx:config:request", (event) => {
  if (event instanceof CustomEvent) event.detail.ctx.request.headers["Gatekeeper-Key"] = localStorage.getItem("key") ?? "";
});
