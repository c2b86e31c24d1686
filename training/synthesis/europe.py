"""The designs of other European countries than Germany, and what could be taken for them."""

from collections.abc import Callable
from functools import partial

from PIL import Image, ImageDraw

from .chance import Colour, any_colour, between
from .designs import Designer
from .lamps import any_lamp
from .led import light_up
from .lettering import Pen
from .sheet import Sheet

_GREEN, _BROWN, _DARK = (0, 120, 70), (110, 60, 30), (0, 0, 0)


class EuropeanDesigner(Designer):
    yellow_share, reset_share = 0.14, 0.6

    def designs(self) -> dict[str, Callable[..., Sheet]]:
        return super().designs() | {
            "town_entry": self.town,
            "town_exit": partial(self.town, ended=True),
            "stop": self.stop,
            "give_way": self.give_way,
            "one_way": self.one_way,
        }

    def lit(self, value: str, ring: bool, colour: Colour | None = None) -> Sheet:
        rng, sheet = self.rng, Sheet()
        (sheet.disc if ring and rng.random() < 0.8 else sheet.board)(_DARK)
        if ring:
            outer = rng.uniform(0.46, 0.495)
            sheet.disc(between(rng, (220, 0, 0), (255, 70, 50)), outer)
            sheet.disc(_DARK, outer - rng.uniform(0.035, 0.1))
        self._lit_digits(sheet, value, colour)
        return light_up(sheet, rng)

    def _lit_digits(self, sheet: Sheet, value: str, colour: Colour | None = None) -> None:
        rng, segments = self.rng, self.fonts.get("segments")
        pen = Pen(rng, segments) if segments and rng.random() < 0.12 else self.pen
        colour = colour or rng.choice([self.white, self.white, (255, 235, 180), (255, 190, 50)])
        width = rng.uniform(0.58, 0.7) if len(value) > 2 else rng.uniform(0.48, 0.65)
        sheet.stamp(colour, pen.mask(value), (0.5, 0.5), rng.uniform(0.32, 0.48), width)

    def limit(self, value: str) -> Sheet:
        if (kind := self.rng.random()) < 0.2:
            return self.lit(value, ring=True)
        sheet = self.ring()
        if kind > 0.27:
            return self._value(sheet, value, self.black)
        sheet.stamp(
            self.black, self.pen.mask(value), (0.5, 0.43), self.rng.uniform(0.3, 0.38), 0.54
        )
        unit = self.pen.mask(self.rng.choice(["km/h", "km/h", "km"]))
        sheet.stamp(self.black, unit, (0.5, 0.71), self.rng.uniform(0.1, 0.14), 0.38)
        return sheet

    def odd_limit(self) -> Sheet:
        """Lit digits without a ring bind in some countries, and only advise in others."""
        if self.rng.random() < 0.6:
            return self.lit(str(self.rng.randrange(30, 110, 10)), False, self.white)
        return self.limit(str(self.rng.choice([3, 4, 9, 12, 14, 16, 17, 24, 160, 180, 200])))

    def _band(self, sheet: Sheet, colour: Colour, reach: float, thickness: float) -> Sheet:
        sheet.line(colour, [(0.5 - reach, 0.5 + reach), (0.5 + reach, 0.5 - reach)], thickness)
        return sheet

    def end_limit(self, value: str) -> Sheet:
        """With one broad band it is French or, without a value, the British national limit."""
        rng = self.rng
        if rng.random() < 0.15:
            self.white = self.yellow
        if rng.random() < 0.6:
            return super().end_limit(value)
        sheet = Sheet()
        sheet.disc(rng.choice([self.black, self.white]))
        sheet.disc(self.white, rng.uniform(0.46, 0.49))
        if value:
            self._value(sheet, value, rng.choice([self.grey, self.black]))
        return self._band(sheet, self.black, 0.33, rng.uniform(0.1, 0.15 if value else 0.25))

    def zone(self, value: str, ended: bool = False) -> Sheet:
        rng, kind = self.rng, self.rng.random()
        if kind < 0.35:
            return super().zone(value, ended)
        ground = self.yellow if rng.random() < 0.15 else self.white
        ink = self.grey if ended and rng.random() < 0.7 else self.black
        disc = self._value(self.ring(ground, self.grey if ended else self.red), value, ink)
        aspect = 1.0 if kind < 0.5 else rng.uniform(0.65, 1)
        sheet = self._framed(ground, rng.choice([self.black, self.black, self.red]), aspect)
        width = rng.uniform(0.72, 0.82) if kind < 0.5 else min(0.8, rng.uniform(0.52, 0.6) / aspect)
        middle = 0.5 if kind < 0.5 else rng.choice([0.61, 0.61, 0.39])
        across, down = width / 2, width * aspect / 2
        place = 0.5 - across, middle - down, 0.5 + across, middle + down
        sheet.place(disc, place)
        if middle != 0.5:
            word = self.pen.mask(rng.choice(["ZONE", "ZONE", "ZONA", "Zone", "ZÓNA", "CONA"]))
            sheet.stamp(ink, word, (0.5, 0.17 if middle > 0.5 else 0.83), 0.14, 0.7)
        sheet.inner = None if ended else place
        return sheet

    def end_zone(self, value: str) -> Sheet:
        if self.rng.random() < 0.7:
            return super().end_zone(value)
        return self._band(self.zone(value, True), self.black, 0.43, self.rng.uniform(0.06, 0.13))

    def _skyline(self) -> Image.Image:
        rng, mask, x = self.rng, Image.new("L", (200, 100)), 0
        draw, tower_x = ImageDraw.Draw(mask), self.rng.randint(40, 130)
        while x < 200:
            width, top, roof = rng.randint(14, 38), rng.randint(45, 80), rng.choice([0, 0, 14])
            if x <= tower_x < x + width:
                width, top, roof = rng.randint(12, 20), rng.randint(25, 40), rng.randint(20, 30)
            corners = (x, top), (x + width // 2, top - roof), (x + width, top)
            draw.polygon([(x, 100), *corners, (x + width, 100)], 255)
            x += width
        return mask

    def _name(self) -> list[str]:
        return [each.upper() for each in self._words(1, self.rng.choice([1, 1, 2]))]

    def _bordered(self, border: Colour, texts: list[str], aspect: float) -> Sheet:
        sheet, rim = Sheet(aspect), self.rng.uniform(0, 0.04)
        sheet.board(self.white)
        sheet.board(border, rim)
        sheet.board(self.white, inset := rim + self.rng.uniform(0.07, 0.13))
        if self.rng.random() < 0.3:
            sheet.board(self.black, inset + 0.02)
            sheet.board(self.white, inset + 0.035)
        for row, text in enumerate(texts):
            centre, height = (0.5, 0.2 + 0.6 * (row + 0.5) / len(texts)), 0.42 / (len(texts) + 0.3)
            sheet.stamp(self.black, self.pen.mask(text), centre, height, 0.78)
        return sheet

    def town(self, ended: bool = False) -> Sheet:
        """A plain white or blue name is an entry in some countries, but could be any board."""
        rng, kind = self.rng, self.rng.random()
        if kind < 0.33:
            return self.town_exit() if ended else self.town_entry()
        if kind < 0.62:  # France and Spain
            border = self.black if ended and rng.random() < 0.6 else self.red
            sheet = self._bordered(border, self._name(), rng.uniform(1.8, 3.6))
        elif kind < 0.7:  # Austria
            sheet = self._bordered(self.blue, self._words(1, 2), rng.uniform(1.4, 2.2))
        elif ended and kind < 0.78:
            ground, ink = rng.choice([(self.white, self.black), (self.blue, self.white)])
            sheet = self._lines(self._framed(ground, ink, rng.uniform(1.6, 3)), ink, self._name())
        else:
            named = rng.random() < 0.35
            aspect = rng.uniform(1.1, 1.6) if named else rng.uniform(1.4, 2.3)
            sheet = self._framed(rng.choice([self.white, self.yellow]), self.black, aspect)
            skyline = self._skyline().resize((400, 100))
            sheet.stamp(
                self.black, skyline, (0.5, 0.7 if named else 0.53), 0.8 - 0.35 * named, 0.92
            )
            if named:
                sheet.stamp(self.black, self.pen.mask(self._words(1, 1)[0]), (0.5, 0.27), 0.2, 0.8)
        if ended:
            sheet.line(self.red, [(0.05, 0.9), (0.95, 0.1)], rng.uniform(0.06, 0.15))
        return sheet

    def stop(self) -> Sheet:
        sheet = self._octagon()
        height, width = self.rng.uniform(0.28, 0.38), self.rng.uniform(0.74, 0.88)
        sheet.stamp(self.white, self.pen.mask("STOP"), (0.5, 0.5), height, width)
        return sheet

    def give_way(self) -> Sheet:
        rng = self.rng
        words = rng.choice([[], [], [], ["YIELD"], ["YIELD"], ["GIVE", "WAY"]])
        inset = rng.uniform(0.12, 0.17) if words == ["YIELD"] else rng.uniform(0.06, 0.13)
        ground = self.yellow if not words and rng.random() < 0.3 else self.white
        sheet = Sheet(1.13)
        for colour, gap in ((self.white, 0), (self.red, rng.choice([0, 0.02])), (ground, inset)):
            sheet.polygon(colour, [(0.5, 1 - 2 * gap), (1 - 1.5 * gap, gap), (1.5 * gap, gap)])
        for row, word in enumerate(words):
            ink = self.black if len(words) > 1 else self.red
            sheet.stamp(ink, self.pen.mask(word), (0.5, 0.25 + 0.15 * row), 0.11, 0.36 - 0.06 * row)
        return sheet

    def one_way(self) -> Sheet:
        rng = self.rng
        upright = rng.random() < 0.75
        aspect = rng.choice([1, 1, 1, 0.67]) if upright else rng.uniform(1.5, 2.8)
        sheet = self._framed(self.blue, rng.choice([self.white, self.blue]), aspect)
        shaft, head, neck = rng.uniform(0.05, 0.13), rng.uniform(0.17, 0.32), rng.uniform(0.3, 0.5)
        half = [(shaft, 0.9), (shaft, neck), (head, neck + rng.choice([0, 0.08])), (0, 0.08)]
        arrow = [(0.5 + x, y) for x, y in half] + [(0.5 - x, y) for x, y in half[::-1]]
        left = rng.random() < 0.5
        sheet.polygon(
            self.white, arrow if upright else [(y if left else 1 - y, x) for x, y in arrow]
        )
        return sheet

    def plate(self) -> Sheet:
        rng, kind, ink = self.rng, self.rng.random(), self.black
        if kind < 0.3:
            return super().plate()
        ground = rng.choices([self.white, self.yellow, (255, 140, 20), self.blue], (13, 4, 1, 1))[0]
        ink = self.white if ground == self.blue else ink
        frame = rng.choice([ink, ink, ground, self.red if ground == self.yellow else ink])
        sheet = self._framed(
            ground, frame, rng.choice([1, rng.uniform(0.6, 2), rng.uniform(2, 3.5)])
        )
        thickness = rng.uniform(0.05, 0.2)
        if kind < 0.45:  # the course of the priority road
            sheet.line(ink, [(0.5, 0.88), (0.5, 0.5), (rng.choice([0.12, 0.88]), 0.5)], 0.18)
            sheet.line(ink, [(0.5, 0.12), (0.5, 0.35)], 0.06)
            sheet.line(ink, [(0.12, 0.5), (0.88, 0.5)], 0.06)
        elif kind < 0.6:
            tips = (0.85, 0.15), (0.85, 0.85), (0.9, 0.5), (0.1, 0.5), (0.5, 0.1), (0.5, 0.9)
            x, y = rng.choice(tips)
            self._arrow(sheet, ink, (1 - x, 1 - y), (x, y), thickness)
        elif kind < 0.7:  # a length
            sheet.stamp(ink, self.pen.mask(f"{rng.randint(1, 9)}00 m"), (0.5, 0.5), 0.35, 0.55)
            for x in (0.12, 0.88):
                self._arrow(sheet, ink, (x, 0.8), (x, 0.2))
        elif kind < 0.85:
            sheet.stamp(ink, rng.choice(self.pictograms), (0.5, 0.5), rng.uniform(0.4, 0.75), 0.75)
        else:
            self._lines(sheet, ink, rng.choice([[f"{self._tonnes()} t"], self._words(1, 3)]))
        return sheet

    def _text_board(self) -> Sheet:
        """Names and notices, which must not pass for the start of a town."""
        rng, kind = self.rng, self.rng.random()
        if kind < 0.2:
            texts = [" ".join(self._words(2, 2)) for _ in range(rng.randint(1, 3))]
            return self._bordered(self.red, texts, rng.uniform(1.4, 4))
        ground = rng.choice([self.white, self.white, self.white, self.blue, _GREEN, _BROWN])
        ink = rng.choice([self.black] * 4 + [self.red]) if ground == self.white else self.white
        sheet = self._framed(ground, rng.choice([ink, ink, ground]), rng.uniform(0.8, 3.8))
        if ground == _GREEN and kind < 0.6:  # a hamlet's name sets no limit
            ink = self.yellow
        return self._lines(sheet, ink, self._name() if kind > 0.7 else self._words(1, 3))

    def _signpost(self) -> Sheet:
        """Yellow like a town's board, but with a point, an arrow, distances or a road number."""
        rng, words = self.rng, self._words(1, 3)
        sheet = self._framed(self.yellow, self.black, rng.uniform(1.3, 4) if words[1:] else 4)
        left, kind = rng.random() < 0.5, rng.random()

        def at(x: float, y: float) -> tuple[float, float]:
            return 1 - x if left else x, y

        if kind < 0.35:
            sheet = Sheet(sheet.width / sheet.height)
            for colour, gap in ((self.black, 0), (self.yellow, 0.04)):
                corners = (gap / 2, gap), (0.82, gap), (1 - gap, 0.5), (0.82, 1 - gap)
                sheet.polygon(colour, [at(*each) for each in (*corners, (gap / 2, 1 - gap))])
        elif kind < 0.8:
            tail, tip = rng.choice([(at(0.78, 0.5), at(0.96, 0.5)), (at(0.87, 0.8), at(0.87, 0.2))])
            self._arrow(sheet, self.black, tail, tip, 0.1)
        for row, word in enumerate(words):
            y, height = 0.1 + 0.8 * (row + 0.5) / len(words), 0.5 / (len(words) + 0.2)
            if kind < 0.8:
                sheet.stamp(self.black, self.pen.mask(word), at(0.41, y), height, 0.66)
            else:
                sheet.stamp(self.black, self.pen.mask(word), (0.33, y), height, 0.52)
                distance = self.pen.mask(f"{rng.randint(1, 60)} km")
                sheet.stamp(self.black, distance, (0.82, y), 0.8 * height, 0.24)
        return sheet

    def _advisory(self) -> Sheet:
        value = str(self.rng.randrange(20, 140, 10))
        if self.rng.random() < 0.5:  # a display of the driver's own speed
            colour = self.rng.choice([(255, 30, 20), (40, 255, 60), (255, 170, 20)])
            return self.lit(str(self.rng.randint(18, 79)), False, colour)
        ground, ink = self.rng.choice([(self.blue, self.white), (self.yellow, self.black)])
        sheet = self._framed(ground, ink, self.rng.choice([1, 1, 1.5]))
        return self._lines(sheet, ink, [value, "km/h"][: self.rng.randint(1, 2)])

    def other_sign(self) -> Sheet:
        designs = super().other_sign, self._text_board, self._signpost, self._advisory
        return self.rng.choices(designs, (60, 20, 13, 7))[0]()

    def look_alike(self) -> Sheet:
        rng, kind = self.rng, self.rng.random()
        if kind < 0.45:
            return any_lamp(rng)
        if kind < 0.53:  # a number plate
            sheet = self._framed(rng.choice([self.white, self.yellow]), self.black, 4.5)
            letters = "".join(rng.choices("ABDEHKMNRSTVX", k=3))
            return self._lines(sheet, self.black, [f"{letters} {rng.randint(10, 9999)}"])
        if kind < 0.63:  # a window
            frame = rng.choice([self.white, any_colour(rng)])
            sheet = self._framed((rng.randint(10, 200),) * 3, frame, rng.uniform(0.6, 1.6))
            sheet.line(frame, [(0.5, 0), (0.5, 1)], 0.06)
            sheet.line(frame, [(0, y := rng.uniform(0, 0.6)), (1, y)], 0.06)
            return sheet
        return super().look_alike()
