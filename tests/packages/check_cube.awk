# Checks a solution of examples/heated_cube.py against the series for the cube's centre.
$1 > hottest { hottest = $1 }
END {
  print "the centre is at", hottest
  exit !(hottest > 0.0560 && hottest < 0.0563)
}
