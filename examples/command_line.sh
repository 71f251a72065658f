#!/bin/sh
# A whole job at the command line: a penguin's mass, with a report, intervals and an ONNX file.
# It writes to the current folder. The last step needs the extra `onnx`.
set -e
data="$(dirname "$0")/penguins.csv"

bagging fit "$data" --target body_mass_g --seed 0 -o mass.bag --report mass.html

cat > new_penguins.csv <<END
species,island,bill_length_mm,bill_depth_mm,flipper_length_mm,sex,year
Gentoo,Biscoe,49.1,15.2,219,male,2009
Adelie,Dream,37.0,,185,female,2009
END
bagging predict mass.bag new_penguins.csv --level 0.9 --keep species

bagging export mass.bag -o mass.onnx
