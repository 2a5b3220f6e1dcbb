-- One row an anonymous id. On a shared device, the first user to log in keeps it.
select
    anonymous_id,
    user_id,
    day,
    first_seen
from {{ ref('link_sightings') }}
qualify row_number() over (partition by anonymous_id order by first_seen, user_id) = 1
