package mapcache

import "penstock/component/origin"

// origins relates each type to the one in NiFi.
var origins = map[string]*origin.Origin{
	"MapCacheClientService": origin.Of("distributed.cache.client.MapCacheClientService", "nifi-distributed-cache-services-nar",
		origin.Formerly("DistributedMapCacheClientService"), origin.Tuning("SSL Context Service", "Communications Timeout"),
		origin.Implies("", "server_hostname", "localhost"), origin.Own("age_off_duration"),
		origin.Differs("No server is dialled: Penstock keeps the cache, which starts empty, is shared only within this flow, and evicts nothing."),
	),
	"MapCacheServer": origin.Of("distributed.cache.server.map.MapCacheServer", "nifi-distributed-cache-services-nar",
		origin.Formerly("DistributedMapCacheServer"),
		origin.Tuning("SSL Context Service", "Maximum Cache Entries", "Eviction Strategy", "Persistence Directory", "Maximum Read Size"),
		origin.Differs("It opens no port. Every entry is kept on disk and none is evicted; to bound the cache, set age_off_duration on its clients."),
	),
	"DetectDuplicate": origin.Of("processors.standard.DetectDuplicate", "nifi-standard-nar",
		origin.Named("cache_the_entry_identifier", "Cache The Entry Identifier"),
	),
	"PutDistributedMapCache": origin.Of("processors.standard.PutDistributedMapCache", "nifi-standard-nar",
		origin.Spelt("cache_update_strategy", "replace", "keeporiginal"),
	),
	"FetchDistributedMapCache": origin.Of("processors.standard.FetchDistributedMapCache", "nifi-standard-nar",
		origin.Named("put_cache_value_in_attribute", "Put Cache Value In Attribute"),
		origin.Named("max_length_to_put_in_attribute", "Max Length To Put In Attribute"), origin.Yields("max_length_to_put_in_attribute", "256"),
		origin.Differs("A value is never cut to fit an attribute; beyond max_length_to_put_in_attribute the FlowFile fails."),
	),
	"Notify": origin.Of("processors.standard.Notify", "nifi-standard-nar", origin.Tuning("Signal Buffer Count")),
	"Wait": origin.Of("processors.standard.Wait", "nifi-standard-nar",
		origin.Tuning("Wait Buffer Count"), origin.Own("maximum_waiting"), origin.Loops("wait"),
		origin.Spelt("attribute_copy_mode", "replace", "keeporiginal"), origin.Spelt("wait_mode", "wait", "keep"),
		origin.Differs("FlowFiles wait in the incoming queue, not in a loop, and cause back pressure only beyond maximum_waiting."),
	),
}
