-- The converters' events, and with them the conversions that came too late for a short window.
select * exclude (entry) from {{ ref('user_records') }}
where entry <> 'departure'
