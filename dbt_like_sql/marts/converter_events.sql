-- One row an attributed conversion, for each span of days in which its user's record stood still.
select * exclude (entry) from {{ ref('user_records') }}
where entry = 'conversion'
