// Copy buttons, and a question before a form that cannot be undone.

// On a phone the tabs scroll sideways. scrollIntoView would also move where the Tab key starts.
const currentTab = document.querySelector(".settings-nav [aria-current]");
currentTab?.parentElement.scrollTo({ left: currentTab.offsetLeft - (innerWidth - currentTab.offsetWidth) / 2 });

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const code = button.parentElement.querySelector("code");
  const label = button.querySelector("[aria-live]");
  try {
    await navigator.clipboard.writeText(code.textContent);
    label.textContent = "Copied";
  } catch {
    // Browsers offer the clipboard only over HTTPS and on localhost.
    getSelection().selectAllChildren(code);
    label.textContent = "Selected";
  }
  setTimeout(() => (label.textContent = "Copy"), 2000);
});

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.ask;
  if (question && !confirm(question)) event.preventDefault();
});
