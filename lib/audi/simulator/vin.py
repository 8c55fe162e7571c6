"""Vehicle identification numbers, as 49 CFR 565 lays them out."""

from operator import mul

YEAR_LETTERS = {2025: "S", 2026: "T", 2027: "V"}
WEIGHTS = (8, 7, 6, 5, 4, 3, 2, 10, 0, 9, 8, 7, 6, 5, 4, 3, 2)
VALUES = bytes.maketrans(b"0123456789ABCDEFGHJKLMNPRSTUVWXYZ", bytes(map(int, "012345678912345678123457923456789")))


def make_vin(prefix: str, year: int, plant_code: str, serial: int) -> str:
    rest = f"{YEAR_LETTERS[year]}{plant_code}{serial:06}"
    total: int = sum(map(mul, f"{prefix}0{rest}".encode().translate(VALUES), WEIGHTS))
    return f"{prefix}{'0123456789X'[total % 11]}{rest}"


def filler_vin(vin: str) -> str:
    """What a clerk or a system writes while the real one is not at hand."""
    return ("0" * 17, vin[:11] + "000000", vin[:11] + "XXXXXX")[int(vin[-6:]) % 3]
