"""What is bagged. Each subpackage is one learner, and `registry` lists them."""
