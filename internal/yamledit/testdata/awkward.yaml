# About the file.
---
plain:    two
   lines   # after a value
"quoted key": 'it''s'
# about the map
map: &shared   # after a key
   a: "x\"y"
   # about b
   b: [1,2 , 3, ]
      # below b

   # loose

   c: {d: {e: f}, g: [h, {i: j}]}
# at the margin
   empty:
   none: ~
again: *shared
list:
- a   # first
-   k: &word v
    l: |+
      kept

    m: >-
      folded
      text
- - nested
  - *word
-
  # about n
  n: o
spread: {
  a: 1,   # one
  # about b
  b: [*word,
      2],
  c: *shared
 }
tagged: !!str 007
below:
  # why
  value
sql: |   # header
  select 1
  # not a comment
é: 日本語
# the end
