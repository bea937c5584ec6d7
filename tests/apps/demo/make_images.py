#!/usr/bin/python3
"""Draw the demo's PNG images into a folder, so that the repository holds no binary files.

Shapes are filled a row at a time, which is fast in plain Python but leaves hard edges. Everything
is therefore drawn larger than it is shown, as for a high-density screen, and Qt scales it down.
"""

import argparse
import colorsys
import math
import random
import struct
import zlib
from collections.abc import Sequence
from pathlib import Path

Point = tuple[float, float]

# Keep in step with the QML that shows these images.
TILE_SIZE = 512
TILE_COLUMNS = 3
TILE_ROWS = 3
COVER_COUNT = 8
ICON_SIZE = 192


def rgb(code: int) -> bytes:
    return code.to_bytes(3, "big") + b"\xff"


def hsv(hue: float, saturation: float, value: float) -> bytes:
    channels = colorsys.hsv_to_rgb(hue % 1, saturation, value)
    return bytes(round(255 * channel) for channel in channels) + b"\xff"


def mix(start: bytes, end: bytes, share: float) -> bytes:
    return bytes(round(a + (b - a) * share) for a, b in zip(start, end))


def arc(x: float, y: float, radius: float, start_deg: int, end_deg: int) -> list[Point]:
    angles = map(math.radians, range(start_deg, end_deg + 1, 15))
    return [(x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in angles]


def png_chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


class Picture:
    """RGBA pixels, transparent at first."""

    def __init__(self, width: int, height: int) -> None:
        self.width = width
        self.height = height
        self.rows = [bytearray(4 * width) for _ in range(height)]

    def rows_between(self, top: float, bottom: float) -> range:
        return range(max(0, math.ceil(top)), min(self.height, math.ceil(bottom)))

    def span(self, y: int, left: float, right: float, color: bytes) -> None:
        start, end = max(0, round(left)), min(self.width, round(right))
        if start < end:
            self.rows[y][4 * start:4 * end] = color * (end - start)

    def box(self, x: float, y: float, width: float, height: float, color: bytes) -> None:
        for row in self.rows_between(y, y + height):
            self.span(row, x, x + width, color)

    def gradient(self, top: bytes, bottom: bytes) -> None:
        for y in range(self.height):
            self.span(y, 0, self.width, mix(top, bottom, y / self.height))

    def disc(self, x: float, y: float, radius: float, color: bytes) -> None:
        for row in self.rows_between(y - radius, y + radius):
            half = math.sqrt(max(0, radius**2 - (row - y)**2))
            self.span(row, x - half, x + half, color)

    def polygon(self, points: Sequence[Point], color: bytes) -> None:
        crossings: dict[int, list[float]] = {}
        for (x0, y0), (x1, y1) in zip(points, [*points[1:], points[0]]):
            for y in self.rows_between(min(y0, y1), max(y0, y1)):
                crossings.setdefault(y, []).append(x0 + (x1 - x0) * (y - y0) / (y1 - y0))
        for y, xs in crossings.items():
            xs.sort()
            for left, right in zip(xs[::2], xs[1::2]):
                self.span(y, left, right, color)

    def stroke(self, points: Sequence[Point], width: float, color: bytes) -> None:
        for (x0, y0), (x1, y1) in zip(points, points[1:]):
            scale = width / 2 / math.hypot(x1 - x0, y1 - y0)
            dx, dy = (y1 - y0) * scale, (x0 - x1) * scale
            self.polygon([(x0 + dx, y0 + dy), (x1 + dx, y1 + dy),
                          (x1 - dx, y1 - dy), (x0 - dx, y0 - dy)], color)
        for x, y in points:
            self.disc(x, y, width / 2, color)

    def add_grain(self, rng: random.Random) -> None:
        """Noise hides banding, and makes a file about as costly to decode as a photograph."""
        size = 4 * self.width
        mask = int.from_bytes(b"\x03\x03\x03\x00" * self.width, "big")
        for row in self.rows:
            row[:] = (int.from_bytes(row, "big") ^ rng.getrandbits(8 * size) & mask).to_bytes(
                size, "big")

    def square(self, x: int, y: int, size: int) -> "Picture":
        part = Picture(size, size)
        part.rows = [row[4 * x:4 * (x + size)] for row in self.rows[y:y + size]]
        return part

    def png(self) -> bytes:
        header = struct.pack(">IIBBBBB", self.width, self.height, 8, 6, 0, 0, 0)
        pixels = zlib.compress(b"".join(b"\0" + row for row in self.rows), 1)
        return (b"\x89PNG\r\n\x1a\n" + png_chunk(b"IHDR", header) + png_chunk(b"IDAT", pixels)
                + png_chunk(b"IEND", b""))


WHITE, GREEN, AMBER, RED, BLUE = map(rgb, (0xe8eef7, 0x4ade80, 0xfbbf24, 0xf87171, 0x4cc2ff))

# Each icon is a colour and some strokes on a 24 by 24 grid.
ICONS: dict[str, tuple[bytes, list[list[Point]]]] = {
    "turn-left": (GREEN, [[(3, 12), (11, 5), (11, 9), (21, 9), (21, 15), (11, 15), (11, 19),
                           (3, 12)]]),
    "turn-right": (GREEN, [[(21, 12), (13, 5), (13, 9), (3, 9), (3, 15), (13, 15), (13, 19),
                            (21, 12)]]),
    "beam": (BLUE, [[(13, 19), *arc(15, 12, 7, -90, 90)[::-1], (13, 5), (13, 19)],
                    [(2, 7), (9, 7)], [(2, 12), (9, 12)], [(2, 17), (9, 17)]]),
    "brake": (RED, [arc(12, 12, 7, 0, 360), arc(12, 12, 10.5, -45, 45),
                    arc(12, 12, 10.5, 135, 225), [(12, 8), (12, 12)], [(12, 15.5)]]),
    "belt": (RED, [arc(12, 5, 2.5, 0, 360), [(7, 21), (8, 11), (16, 11), (17, 21)],
                   [(4, 20), (20, 9)]]),
    "battery": (AMBER, [[(3, 8), (21, 8), (21, 19), (3, 19), (3, 8)], [(6, 5), (8, 5)],
                        [(16, 5), (18, 5)], [(6, 13), (9, 13)], [(15, 13), (18, 13)]]),
    "warning": (AMBER, [[(12, 3), (22, 20), (2, 20), (12, 3)], [(12, 10), (12, 13)], [(12, 17)]]),
    "lane": (GREEN, [[(8, 3), (3, 21)], [(16, 3), (21, 21)], [(12, 6), (12, 9)],
                     [(12, 14), (12, 19)]]),
    "navigation": (WHITE, [[(12, 3), (20, 21), (12, 16), (4, 21), (12, 3)]]),
    "turn": (WHITE, [[(6, 21), *arc(11, 13, 5, 180, 270), (20, 8)], [(15, 3), (20, 8), (15, 13)]]),
    "pin": (AMBER, [[(12, 22), *arc(12, 9, 7, 150, 390), (12, 22)], arc(12, 9, 1.5, 0, 360)]),
    "music": (WHITE, [arc(6, 18, 3, 0, 360), arc(17, 16, 3, 0, 360),
                      [(9, 18), (9, 5), (20, 3), (20, 16)]]),
    "play": (WHITE, [[(7, 4), (20, 12), (7, 20), (7, 4)]]),
    "pause": (WHITE, [[(8, 5), (8, 19)], [(16, 5), (16, 19)]]),
    "next": (WHITE, [[(5, 5), (15, 12), (5, 19), (5, 5)], [(19, 5), (19, 19)]]),
    "previous": (WHITE, [[(19, 5), (9, 12), (19, 19), (19, 5)], [(5, 5), (5, 19)]]),
    "plus": (WHITE, [[(5, 12), (19, 12)], [(12, 5), (12, 19)]]),
    "minus": (WHITE, [[(5, 12), (19, 12)]]),
    "cool": (WHITE, [[(12, 2), (12, 22)], [(3, 7), (21, 17)], [(3, 17), (21, 7)]]),
    "seat": (WHITE, [[(5, 3), (8, 16), (19, 16), (20, 21)], [(13, 5), (13, 11)],
                     [(17, 5), (17, 11)]]),
    "phone": (WHITE, [[(7, 2), (17, 2), (17, 22), (7, 22), (7, 2)], [(12, 18)]]),
    "car": (WHITE, [[(2, 17), (2, 12), (5, 11), (7, 5), (17, 5), (19, 11), (22, 12), (22, 17),
                     (2, 17)], [(6, 17), (6, 20)], [(18, 17), (18, 20)], [(5, 11), (19, 11)]]),
    "settings": (WHITE, [[(3, 7), (21, 7)], [(3, 17), (21, 17)], arc(8, 7, 2, 0, 360),
                         arc(16, 17, 2, 0, 360)]),
    "signal": (WHITE, [[(x, 20), (x, 21 - x * 0.8)] for x in (4, 9, 14, 19)]),
}


def draw_icon(color: bytes, strokes: list[list[Point]]) -> Picture:
    picture = Picture(ICON_SIZE, ICON_SIZE)
    unit = ICON_SIZE / 24
    for points in strokes:
        picture.stroke([(x * unit, y * unit) for x, y in points], 1.8 * unit, color)
    return picture


def draw_backdrop(rng: random.Random) -> Picture:
    picture = Picture(1920, 864)
    picture.gradient(rgb(0x070b14), rgb(0x15233d))
    picture.add_grain(rng)
    return picture


def draw_dial(rng: random.Random) -> Picture:
    picture = Picture(720, 720)
    picture.disc(360, 360, 358, rgb(0x35507a))
    for step in range(24):
        picture.disc(360, 360, 352 - 5 * step, mix(rgb(0x182a48), rgb(0x080d18), step / 23))
    picture.add_grain(rng)
    return picture


def draw_cover(hue: float, rng: random.Random) -> Picture:
    """A sunset over hills."""
    picture = Picture(512, 512)
    picture.gradient(hsv(hue, 0.8, 0.45), hsv(hue + 0.2, 0.6, 1))
    picture.disc(rng.randint(140, 370), 230, 90, hsv(hue + 0.25, 0.25, 1))
    for layer in range(3):
        ridge = [(x, 280 + 70 * layer + rng.uniform(-35, 35)) for x in range(0, 513, 64)]
        picture.polygon([*ridge, (512, 512), (0, 512)], hsv(hue, 0.7, 0.5 - 0.16 * layer))
    picture.add_grain(rng)
    return picture


def draw_city(rng: random.Random) -> Picture:
    """Blocks on the 128-pixel street grid that Router.js finds its way through."""
    picture = Picture(TILE_SIZE * TILE_COLUMNS, TILE_SIZE * TILE_ROWS)
    picture.box(0, 0, picture.width, picture.height, rgb(0x2c3a54))
    for y in range(0, picture.height, 128):
        for x in range(0, picture.width, 128):
            is_park = rng.random() < 0.12
            picture.box(x + 7, y + 7, 114, 114, rgb(0x17382f if is_park else 0x131c2e))
            for dx, dy in () if is_park else ((16, 16), (68, 16), (16, 68), (68, 68)):
                picture.box(x + dx, y + dy, rng.randint(26, 44), rng.randint(26, 44),
                            mix(rgb(0x18233a), rgb(0x212f4a), rng.random()))
    river = [(x, 1180 - x / 5 + 70 * math.sin(x / 190)) for x in range(-32, picture.width + 64, 32)]
    picture.stroke(river, 70, rgb(0x123a5e))
    for x in range(256, picture.width, 384):
        picture.box(x - 9, 0, 18, picture.height, rgb(0x42557a))
    return picture


def draw_car() -> Picture:
    picture = Picture(480, 880)
    for x in (70, 410):
        for y in (180, 620):
            picture.stroke([(x, y), (x, y + 80)], 50, rgb(0x05080f))
    picture.stroke([(240, 190), (240, 690)], 340, rgb(0x9fb3d1))
    picture.polygon([(110, 270), (370, 270), (345, 720), (135, 720)], rgb(0x16233b))
    picture.box(135, 390, 210, 240, rgb(0xb8c8e0))
    return picture


def draw_all() -> dict[str, Picture]:
    rng = random.Random(1)
    pictures = {name: draw_icon(*icon) for name, icon in ICONS.items()}
    pictures |= {"backdrop": draw_backdrop(rng), "dial": draw_dial(rng), "car-top": draw_car()}
    for index in range(COVER_COUNT):
        pictures[f"cover-{index}"] = draw_cover(0.78 + index / COVER_COUNT, rng)
    city = draw_city(rng)
    for index in range(TILE_COLUMNS * TILE_ROWS):
        row, column = divmod(index, TILE_COLUMNS)
        pictures[f"tile-{index}"] = city.square(column * TILE_SIZE, row * TILE_SIZE, TILE_SIZE)
    return pictures


def main() -> None:
    parser = argparse.ArgumentParser(description="Draw the demo's PNG images.")
    parser.add_argument("folder", type=Path)
    folder: Path = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for name, picture in draw_all().items():
        (folder / f"{name}.png").write_bytes(picture.png())


if __name__ == "__main__":
    main()
