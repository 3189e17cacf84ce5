services:
	web: {}
