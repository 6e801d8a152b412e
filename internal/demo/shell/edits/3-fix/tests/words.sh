expect TestWordsDropsPunctuation 'Stop go stop' "$(echo 'Stop, go... stop!' | sh words.sh)"
