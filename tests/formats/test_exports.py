"""Made-up rows under the headers of real exports. None may give a wrong graph."""

import pytest

import nbdask as nb
from nbdask.formats import read_events

PAIRS = [(1, 2), (2, 3), (3, 1), (3, 4), (4, 5), (5, 1), (2, 4)]
"""Every table has these 5 nodes and 7 edges."""
ZEEK_HEADER = (
    "#separator \\x09\n#path\tconn\n#fields\tts\tuid\tid.orig_h\tid.orig_p\tid.resp_h\tid.resp_p\n"
    "#types\ttime\tstring\taddr\tport\taddr\tport"
)
READABLE = {
    "Exchange": (
        "#Version: 15\n#Fields: date-time,source,recipient-address,sender-address,directionality",
        "2020-03-02T10:00:0{n}Z,SMTP,p{b}@x.org,p{a}@x.org,",
    ),
    "Office 365": (
        "Received,SenderAddress,RecipientAddress,ToIP,FromIP",
        "3/14/2020 1:0{n}:00 PM,p{a}@x.org,p{b}@x.org,192.0.2.1,192.0.2.2",
    ),
    "STRING links": ("protein1 protein2 fusion combined_score", "9606.P{a} 9606.P{b} 0 90{n}"),
    "STRING page": ("#node1\tnode2\tnode1_id\tcombined_score", "G{a}\tG{b}\tP{a}\t0.9{n}"),
    "BioGRID": (
        "#BioGRID Interaction ID\tBioGRID ID Interactor A\tBioGRID ID Interactor B\t"
        "Official Symbol Interactor A\tOfficial Symbol Interactor B",
        "90{n}\t1{a}\t1{b}\tSAME\tSAME",
    ),
    "MITAB": ("#ID(s) interactor A\tID(s) interactor B\tTaxid", "db:P{a}\tdb:P{b}\ttaxid:1"),
    "Gephi": ("Source,Target,Type,Id,Label,timeset,Weight", "n{a},n{b},Directed,{n},,,1"),
    "KGX": ("id\tsubject\tpredicate\tobject\tsource", "e{n}\tX:{a}\tbinds\tX:{b}\tdb"),
    "TGN": (",u,i,ts,label,idx", "{n},{a},{b},{n}0.0,0,1{n}"),
    "neuPrint": ("bodyId_pre,bodyId_post,weight", "54263481{a},54263481{b},1{n}"),
    "Ethereum ETL": (
        "hash,nonce,block_hash,block_number,transaction_index,from_address,to_address,value,gas",
        "0xf{n},{n},0xb,47218,{n},0xa{a},0xa{b},1000,21000",
    ),
    "OmniPath": (
        "source\ttarget\tsource_genesymbol\ttarget_genesymbol\tis_directed\tsources",
        "P0{a}\tP0{b}\tG{a}\tG{b}\tTrue\tA;B",
    ),
    "OpenCitations": (
        "oci,citing,cited,creation,timespan,journal_sc,author_sc",
        "0{a}-0{b},omid:br/{a},omid:br/{b},2010-05-0{a},P1Y,no,no",
    ),
    "Wireshark": (
        '"No.","Time","Source","Destination","Protocol","Length","Info"',
        '"1{n}","0.{n}","192.0.2.{a}","192.0.2.{b}","TCP","56","80 > 81 [SYN], Seq={n}"',
    ),
    "PaySim": (
        "step,type,amount,nameOrig,oldbalanceOrg,newbalanceOrig,nameDest,oldbalanceDest,isFraud",
        "1,TRANSFER,9.{n},C{a},1.5,0.5,C{b},0.0,0",
    ),
}
AMBIGUOUS = {
    "FlyWire": (
        "pre_root_id,post_root_id,neuropil,syn_count,nt_type",
        "72057594062103914{a},72057594062103914{b},AL_R,{a},ACH",
        "pre_root_id,post_root_id",
    ),
    "Citi Bike": (
        "ride_id,rideable_type,started_at,ended_at,start_station_name,start_station_id,"
        "end_station_name,end_station_id,start_lat,end_lat,member_casual",
        "R{n},old,2024-01-01 08:00:00,2024-01-01 09:00:00,{a} St,S{a},{b} St,S{b},4.{a},4.{b},m",
        "start_station_id,end_station_id",
    ),
    "Reddit hyperlinks": (
        "SOURCE_SUBREDDIT\tTARGET_SUBREDDIT\tPOST_ID\tTIMESTAMP\tLINK_SENTIMENT\tPROPERTIES",
        "r{a}\tr{b}\t1u{n}\t2013-12-31 16:39:58\t1\t3.0,2.{n},0.7",
        "SOURCE_SUBREDDIT,TARGET_SUBREDDIT",
    ),
    "Zeek": (
        ZEEK_HEADER,
        "169578413{n}.5\tC{n}\t192.0.2.{a}\t4915{n}\t192.0.2.{b}\t443",
        "id.orig_h,id.resp_h",
    ),
    "PrimeKG": (
        "relation,display_relation,x_index,x_id,x_type,x_name,x_source,y_index,y_id,y_type,y_name,"
        "y_source",
        "protein_protein,ppi,{a},97{a},gene,G{a},NCBI,{b},97{b},gene,G{b},NCBI",
        "x_index,y_index",
    ),
    "OpenFlights": ("", "2B,410,AE{a},296{a},AE{b},296{b},,0,CR2", "3,5"),
}


def format_table(header, row):
    rows = [row.format(a=a, b=b, n=n) for n, (a, b) in enumerate(PAIRS)]
    return "\n".join([header, *rows, ""])


@pytest.mark.parametrize("name", READABLE)
def test_exports_that_need_no_option(save, name):
    graph = nb.read(save(format_table(*READABLE[name])))
    assert (graph.n_nodes, graph.n_edges, graph.dropped.repeated) == (5, 7, 0)


@pytest.mark.parametrize("name", AMBIGUOUS)
def test_exports_that_need_columns(save, name):
    header, row, columns = AMBIGUOUS[name]
    path = save(format_table(header, row))
    with pytest.raises(nb.InputError, match="--columns"):
        nb.read(path)
    graph = nb.read(path, columns=columns)
    assert (graph.n_nodes, graph.n_edges) == (5, 7)


@pytest.mark.parametrize("name", ["Exchange", "Office 365", "TGN"])
def test_exports_that_are_logs(save, name):
    (events,) = read_events(save(format_table(*READABLE[name])))
    assert len(set(events.times.tolist())) == 7


def test_the_null_of_an_export_is_no_node(save, caplog):
    graph = nb.read(save(format_table(*READABLE["MITAB"]) + "db:P1\t-\ttaxid:1\n"))
    assert (graph.n_nodes, graph.n_edges) == (5, 7)
    assert "skipped 1 row whose source or target is null" in caplog.text
