// Order a table by the column whose heading is clicked. Cells without a figure stay at the bottom.
for (const table of document.querySelectorAll("table.sortable")) {
  const headings = [...table.tHead.rows[0].cells];
  const body = table.tBodies[0];
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const rows = [...body.rows];
    const value = (row) => row.cells[column].dataset.value;
    const numeric = rows.some((row) => value(row) !== undefined);
    const before = heading.getAttribute("aria-sort");
    const ascending = before ? before === "descending" : !numeric;
    const sign = ascending ? 1 : -1;
    rows.sort((a, b) => numeric
      ? (value(a) === undefined) - (value(b) === undefined) || sign * (value(a) - value(b)) || 0
      : sign * a.cells[column].textContent.localeCompare(b.cells[column].textContent, "en", { numeric: true }));
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    body.append(...rows);
  }));
}
