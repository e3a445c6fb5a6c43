from vecfix.graph import checker

checker.enabled = True
