//! Lines up tab-separated text the way kubectl does.

/// Pads each cell that ends in a tab to the widest of the cells directly above and below it, plus
/// `gap`. A line with fewer cells ends the column, so each block of a description has its own widths.
pub(super) fn align(text: &str, gap: usize, width_min: usize) -> String {
    let mut columns: Vec<Column> = Vec::new();
    for (number, line) in text.lines().enumerate() {
        for (index, cell) in padded_cells(line).enumerate() {
            if index == columns.len() {
                columns.push(Column::default());
            }
            columns[index].widen(number, width_min.max(cell.chars().count() + gap));
        }
    }
    let mut aligned = String::with_capacity(text.len() * 2);
    for (number, line) in text.lines().enumerate() {
        for (cell, column) in padded_cells(line).zip(&columns) {
            aligned.push_str(cell);
            let padding = column.width_at(number) - cell.chars().count();
            aligned.extend(std::iter::repeat_n(' ', padding));
        }
        aligned.push_str(line.rsplit('\t').next().unwrap_or_default());
        aligned.truncate(aligned.trim_end_matches(' ').len());
        aligned.push('\n');
    }
    aligned
}

/// Appends text that must stay within one cell, and must not steer the terminal.
pub(super) fn push_cell(line: &mut String, text: &str) {
    line.extend(text.chars().map(|c| if c.is_control() { ' ' } else { c }));
}

/// All but the last.
fn padded_cells(line: &str) -> impl Iterator<Item = &str> {
    let mut cells = line.split('\t');
    cells.next_back();
    cells
}

/// The runs of neighbouring lines that have a cell in one position.
#[derive(Default)]
struct Column(Vec<Block>);

struct Block {
    last_line: usize,
    width: usize,
}

impl Column {
    fn widen(&mut self, line: usize, width: usize) {
        match self.0.last_mut() {
            Some(block) if block.last_line + 1 == line => {
                block.last_line = line;
                block.width = block.width.max(width);
            }
            _ => self.0.push(Block {
                last_line: line,
                width,
            }),
        }
    }

    fn width_at(&self, line: usize) -> usize {
        self.0[self.0.partition_point(|block| block.last_line < line)].width
    }
}
