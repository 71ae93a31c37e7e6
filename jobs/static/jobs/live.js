// While anything is marked data-live, refresh the page's data-part elements from the server.
// Parts that did not change are left alone, so focus and selections survive.

const INTERVAL = 1000;

async function refresh() {
  const response = await fetch(location.href, { redirect: "error" });
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-part]")) {
    const update = fresh.getElementById(part.id);
    if (!update) continue;
    part.toggleAttribute("data-live", update.hasAttribute("data-live"));
    if (update.innerHTML !== part.innerHTML) part.replaceChildren(...update.childNodes);
  }
}

while (document.querySelector("[data-live]")) {
  await new Promise((resolve) => setTimeout(resolve, INTERVAL));
  if (document.hidden) continue;
  document.getElementById("offline").hidden = await refresh().then(() => true, () => false);
}
