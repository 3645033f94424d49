// A click on a column's title sorts its table, and another click reverses the order.
const collator = new Intl.Collator("en", { numeric: true });

function compareCells(a, b) {
  if (!a.classList.contains("number")) return collator.compare(a.textContent, b.textContent);
  const order = (cell) => Number(cell.dataset.order ?? -Number.MAX_VALUE);
  return order(a) - order(b);
}

for (const title of document.querySelectorAll("th")) {
  title.addEventListener("click", () => {
    const sign = title.ariaSort === "ascending" ? -1 : 1;
    for (const other of title.parentElement.cells) other.ariaSort = null;
    title.ariaSort = sign > 0 ? "ascending" : "descending";
    const body = title.closest("table").tBodies[0];
    const cellOf = (row) => row.cells[title.cellIndex];
    body.append(...[...body.rows].sort((a, b) => sign * compareCells(cellOf(a), cellOf(b))));
  });
}
