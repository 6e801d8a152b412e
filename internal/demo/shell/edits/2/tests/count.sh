expect TestCountIgnoresCase '3 go' "$(echo 'Go go GO' | sh count.sh)"
