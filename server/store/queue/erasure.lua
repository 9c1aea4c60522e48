-- Notes that the `erase` named ARGV[1] begins, if ARGV[2] is 1, or else that it has ended. One that
-- was killed counts as running for an hour.
write_even_if_full()
if ARGV[2] == '1' then
  call('ZADD', endpoint .. 'erasures', digits(now_ms + 3600000), 'erase ' .. ARGV[1])
else
  end_erasure('erase ' .. ARGV[1])
end
