/** Aligns columns with spaces, as kubectl does. A cell longer than `widest` overflows. */
export function formatTable(rows: readonly (readonly string[])[], widest = Infinity): string[] {
  const widths = rows[0]?.map((_, column) =>
    Math.min(widest, Math.max(...rows.map((it) => it[column]?.length ?? 0))),
  );
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths?.[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}
