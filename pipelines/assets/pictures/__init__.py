"""Reading pictures and animations as linear light, and scaling them."""
