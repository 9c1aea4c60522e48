-- Makes room: drops about ARGV[1] bytes of the endpoint's oldest history. Without an endpoint, it
-- takes whichever keeps the most. Returns how many events that was.
write_even_if_full()
if endpoint_name() == '' then
  local accounts, most = call('HGETALL', store .. 'accounts'), 0
  for i = 1, #accounts, 2 do
    local name, bytes = accounts[i]:match('^(.*) history$'), tonumber(accounts[i + 1])
    if name and bytes > most then
      most = bytes
      use_endpoint(name)
    end
  end
end
return trim_history(math.huge, account('history') - ARGV[1])
