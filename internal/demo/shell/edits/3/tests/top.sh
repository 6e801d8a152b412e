expect TestTopBreaksTiesAlphabetically '2 a 2 b' "$(printf '1 c\n2 b\n2 a\n' | sh top.sh 2)"
