"""Writes coefficients.h: python3 generate_erfc.py | clang-format > coefficients.h"""

import mpmath as mp

mp.mp.dps = 60


def scaled_erfc(u: mp.mpf) -> mp.mpf:
    t = 4 * (1 + u) / (1 - u)
    return (t + 4) * mp.exp(t * t) * mp.erfc(t)


def main() -> None:
    coefficients, error = mp.chebyfit(scaled_erfc, [-1, mp.mpf(34) / 42], 22, error=True)
    print("// Written by generate_erfc.py. The list is a polynomial P, highest power first.")
    print('#pragma once\n\n#include "core/project/table.h"\n\nnamespace spt::change {\n')
    print("/// (t + 4) exp(t^2) erfc(t) = P((t - 4) / (t + 4)) for t from 0 to 38;", end=" ")
    print(f"P is within {mp.nstr(error, 2)}.")
    print("SPT_DEFINE_TABLE(kScaledErfc,", ", ".join(repr(float(c)) for c in coefficients) + ");")
    print("\n}  // namespace spt::change")


if __name__ == "__main__":
    main()
