// The queue's keyboard, and deciding without leaving one's place. The page works without it.

(() => {
  const queue = () => document.getElementById("queue");
  const items = () => [...document.querySelectorAll("#queue .item")];
  const current = () => document.querySelector("#queue .item.current");
  const boxOf = (item) => item.querySelector("[name=selected]");
  const selected = () => items().filter((item) => boxOf(item).checked);
  const outcome = document.getElementById("outcome");

  function mark(item) {
    current()?.classList.remove("current");
    item?.classList.add("current");
    // Coming back from an opened item lands on it again.
    if (item) history.replaceState({ ...history.state, item: item.id }, "");
  }

  function goTo(item) {
    mark(item);
    item?.focus({ preventScroll: true });
    item?.scrollIntoView({ block: "nearest" });
  }

  function step(by) {
    goTo(items()[items().indexOf(current()) + by] ?? current());
  }

  function select(some, checked) {
    for (const item of some) boxOf(item).checked = checked;
    const count = selected().length;
    const all = document.getElementById("select-all");
    if (!all) return;
    all.checked = count === items().length;
    all.indeterminate = count > 0 && !all.checked;
    document.getElementById("selection").textContent = count ? `${count} selected` : "Most harmful first";
  }

  function warn(textContent) {
    outcome.replaceChildren(Object.assign(document.createElement("p"), { className: "notice notice-warning", textContent }));
  }

  function decide(key) {
    const button = selected().length
      ? queue().querySelector(`[name=bulk][value=${key}]`)
      : current()?.querySelector(`[data-decides=${key}]`);
    if (button) button.click();
    else if (current()) warn("This item takes one of its own buttons.");
  }

  async function send(form, button) {
    mark(button.closest(".item") ?? current());
    const sent = button.name === "bulk" ? selected() : [];
    const response = await fetch(form.action, { method: "POST", body: new URLSearchParams(new FormData(form, button)) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.getElementById("queue");
    if (!fresh) return warn("That did not go through. Load the page again.");
    outcome.replaceChildren(...page.querySelectorAll("#main > .notice"));
    // Read only now, since people move on and select while the answer is on its way.
    const names = items().map((item) => item.id);
    const at = Math.max(items().indexOf(current()), 0);
    const kept = selected().filter((item) => !sent.includes(item)).map((item) => item.id);
    queue().replaceWith(fresh);
    select(items().filter((item) => kept.includes(item.id)), true);
    const nearest = [...names.slice(at), ...names.slice(0, at).reverse()];
    goTo(nearest.map((name) => document.getElementById(name)).find(Boolean) ?? items()[0]);
    fresh.querySelector(".empty")?.focus();
  }

  const KEYS = {
    j: () => step(1),
    k: () => step(-1),
    x: () => current() && select([current()], !boxOf(current()).checked),
    a: () => decide("a"),
    r: () => decide("r"),
    Enter: () => current()?.querySelector("[data-opens]").click(),
  };

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector(":popover-open")) return;
    if (key === "Escape") select(items(), false);
    if (!KEYS[key] || target.matches("select, textarea, input:not([type=checkbox])")) return;
    if (key === "Enter" && target.matches("a, button, summary")) return;
    event.preventDefault();
    // A key that is held down must not decide what nobody has read.
    if (!event.repeat || key === "j" || key === "k") KEYS[key]();
  });

  document.addEventListener("focusin", ({ target }) => target.closest(".item") && mark(target.closest(".item")));

  document.addEventListener("change", ({ target }) => select(target.id === "select-all" ? items() : [], target.checked));

  document.addEventListener("submit", (event) => {
    if (event.target.id !== "decisions") return;
    event.preventDefault();
    if (queue().ariaBusy) return;
    queue().ariaBusy = "true";
    send(event.target, event.submitter)
      .catch(() => warn("The portal did not answer. Load the page again to see what was decided."))
      .finally(() => (queue().ariaBusy = null));
  });

  const asked = document.getElementById(history.state?.item ?? location.hash.slice(1));
  if (asked?.matches(".item")) goTo(asked);
  else mark(items()[0]);
  // Boxes may have been ticked before this script arrived.
  select([], false);
})();
