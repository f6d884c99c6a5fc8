"""The rule that keeps a person's apps off other people's lists."""

MIN_PEOPLE = 3  # other people who must share an app or a category before it counts
