// A filter with many values is a dropdown to type in. Each option's value is the list's query string.
django.jQuery(($) => {
  $(".lore-filter select").each((_, select) => {
    $(select)
      .select2({ theme: "admin-autocomplete", width: "100%", dropdownParent: $(select).parent() })
      .on("change", () => { location.search = select.value; });
  });
});
