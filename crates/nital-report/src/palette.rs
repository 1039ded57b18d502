pub type Color = [u8; 3];

pub const INK: Color = [34, 34, 34];
pub const GREY: Color = [176, 176, 176];

/// The colour-blind-safe colours of Okabe and Ito, then more from Paul Tol's muted scheme.
const COLORS: [Color; 12] = [
    [230, 159, 0],
    [0, 114, 178],
    [0, 158, 115],
    [213, 94, 0],
    [204, 121, 167],
    [86, 180, 233],
    [51, 34, 136],
    [240, 228, 66],
    [136, 34, 85],
    [153, 153, 51],
    [68, 170, 153],
    [0, 0, 0],
];

pub const BLUE: Color = COLORS[1];
pub const RED: Color = COLORS[3];

pub fn color(index: usize) -> Color {
    COLORS[index % COLORS.len()]
}

/// Elements that are alloyed with each other have colours far apart.
pub fn of_element(symbol: &str) -> Color {
    match symbol {
        "Ag" | "Pt" | "Zr" => COLORS[5],
        "Cu" | "Co" => COLORS[3],
        "Au" => COLORS[7],
        "Ni" | "Pd" => COLORS[0],
        _ => COLORS[[2, 4, 6, 8, 9, 10, 1][symbol.bytes().map(usize::from).sum::<usize>() % 7]],
    }
}

pub fn hex([red, green, blue]: Color) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}
