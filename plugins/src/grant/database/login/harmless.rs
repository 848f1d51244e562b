//! The settings of other clients that make no difference to a sync, whatever their values.
//!
//! None that asks for safety, or that changes who logs in or where, belongs here. The names are in
//! lower case, without `-` and `_`.

const POOLS: &str = "
    checkouttimeout connectionlimit connmaxage connhealthchecks idletimeout maxconnectionlifetime maxconnections maxconns
    maxidleconnectionlifetime maxidletime maxinactiveconnectionlifetime maxoverflow maxpoolsize maxqueries maxsize
    minconnections minpoolsize minsize pool poolhealthcheckperiod poolmaxconnidletime poolmaxconnlifetime
    poolmaxconnlifetimejitter poolmaxconns poolminconns poolminidleconns poolpreping poolrecycle poolsize pooltimeout
    reapingfrequency";

const TIMERS_AND_RETRIES: &str = "
    autoreconnect autoreconnectforpools cancelsignaltimeout checkconnliveness commandtimeout connectionretries connecttimeout
    enablequerytimeouts failoverreadonly hostrecheckseconds idleintransactionsessiontimeout idlesessiontimeout initialtimeout
    interactiveclient keepalives keepalivescount keepalivesidle keepalivesinterval loadbalancehosts locktimeout logintimeout
    maintaintimestats maxreconnects nettimeoutforstreamingresults querytimeout readtimeout reconnect retriesalldown
    sockettimeout sslresponsetimeout statementtimeout tcpkeepalive tcpnodelay tcpusertimeout timeout waittimeout writetimeout";

const CACHES_AND_BUFFERS: &str = "
    adaptivefetch cachecallablestmts cacheprepstmts cacheresultsetmetadata cacheserverconfiguration compress
    databasemetadatacachefields databasemetadatacachefieldsmib defaultfetchsize defaultrowfetchsize descriptioncachecapacity
    maxallowedpacket maxcacheablestatementsize maxcachedstatementlifetime maxresultbuffer preparedstatementcachequeries
    preparedstatementcachesize preparedstatementcachesizemib prepstmtcachesize prepstmtcachesqllimit receivebuffersize
    sendbuffersize sslcompression statementcachecapacity statementcachemode statementcachesize statementlimit tcprcvbuf
    tcpsndbuf usecompression usecursorfetch";

/// How a client sends statements, and which server it expects.
const STATEMENTS: &str = "
    advisorylocks allowmultiqueries assumeminserverversion asyncfallback autocommit autosave binaryparameters binarytransfer
    clientfoundrows createdatabaseifnotexist defaultqueryexecmode elidesetautocommits escapesyntaxcallmode interpolateparams
    multiplestatements multistatements permitmysqlscheme preferquerymode prefersimpleprotocol preparedstatements
    preparethreshold readonly readonlymode rewritebatchedinserts rewritebatchedstatements serverversion useaffectedrows
    usebulkstmts uselibpqcompat uselocalsessionstate uselocaltransactionstate useserverprepstmts";

const CONVERSIONS: &str = "
    allowencodingchanges characterencoding charactersetresults charset clientencoding collation columnswithalias
    connectioncollation connectiontimezone databaseterm datestyle encoding extrafloatdigits forceconnectiontimezonetosession
    jdbccomplianttruncation loc nodatetimestringsync nullcatalogmeanscurrent nulldatabasemeanscurrent nullnamepatternmatchesall
    parsetime preserveinstants sendfractionalseconds servertimezone stringtype timetruncate timezone tinyint1isbit
    transformedbitisboolean unknownlength useinformationschema usejdbccomplianttimezoneshift uselegacydatetimecode
    useoldaliasmetadatabehavior usetimezone useunicode yearisdatetype zerodatetimebehavior";

const LABELS_AND_LOGS: &str = "
    application applicationname clientminmessages connectionattributes fallbackapplicationname logger loggerfile loggerlevel
    logslowqueries logunclosedconnections minmessages profilesql programname";

/// Every schema is read, so a default one does not matter.
const DEFAULT_SCHEMAS: &str = "currentschema schema schemasearchpath searchpath";

const PROXIES: &str = "pgbouncer poolmode supa workaround";

pub(super) fn is_harmless(name: &str) -> bool {
    [
        POOLS,
        TIMERS_AND_RETRIES,
        CACHES_AND_BUFFERS,
        STATEMENTS,
        CONVERSIONS,
        LABELS_AND_LOGS,
        DEFAULT_SCHEMAS,
        PROXIES,
    ]
    .into_iter()
    .flat_map(str::split_whitespace)
    .any(|harmless| harmless == name)
}
