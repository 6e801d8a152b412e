expect TestAwkIsInstalled 2 "$(awk 'BEGIN { print 1 + 1 }')"
