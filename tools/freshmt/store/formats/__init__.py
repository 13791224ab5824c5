"""The formats in which translators deliver text. Each reader yields `Unit`s."""
