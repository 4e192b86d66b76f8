"""Words that can stand for one another, in everyday English and in talk about software.

The groups come from general knowledge. Don't add a word to mend one question of a benchmark.
"""

from functools import cache, lru_cache

from journal.text.stemmer import stem

# A word is in one group for each of its senses. Forms and spellings whose stems differ are grouped too.
_GROUPS = """
    remove,delete,drop,erase,discard,strip,eliminate,removal,rid purge,prune,wipe,clear,clean,cleanup,tidy
    add,insert,append,include,introduce,attach,addition create,generate,produce,build,construct,make
    change,modify,alter,edit,update,adjust,tweak,amend,revise replace,swap,substitute,switch,supersede
    move,relocate,transfer,shift,migrate rename,name,call copy,duplicate,clone,replicate,mirror
    merge,combine,join,unify,consolidate,fold,squash split,separate,divide,break,extract,partition
    fix,repair,mend,resolve,solve,correct,patch,remedy,solution revert,undo,rollback,restore,reverse,rewind
    keep,retain,preserve,remain,stay,leave,maintain save,store,persist,record,write
    load,read,fetch,retrieve,get,pull,download send,post,submit,transmit,push,upload,forward
    publish,release,ship,deploy,launch,rollout start,begin,launch,initiate,kick,boot,startup
    stop,halt,end,terminate,kill,abort,cancel,quit,exit,shutdown finish,complete,end,conclude,done
    pause,suspend,hold,wait resume,continue,proceed,restart retry,repeat,rerun,redo,reattempt
    run,execute,invoke,call,trigger,fire show,display,render,print,present,list,surface
    hide,conceal,suppress,mask,silence,mute,omit redact,mask,censor,scrub,sanitize,obfuscate
    skip,ignore,omit,exclude,bypass,overlook pick,choose,select,choice,opt decide,decision,choose,settle,agree,conclude
    prefer,favor,favour,preference,rather want,wish,desire,request,ask need,require,necessary,mandatory,requirement
    suggest,propose,recommend,advise,advice,proposal,idea reject,refuse,decline,deny,dismiss,veto
    accept,approve,agree,confirm,consent allow,permit,let,enable,grant,authorize
    forbid,prohibit,ban,disallow,block,prevent,deny avoid,prevent,guard,protect enable,activate disable,deactivate
    check,verify,validate,confirm,ensure,test,inspect review,audit,examine,inspect,assess,evaluate
    analyze,analyse,analysis,investigate,examine,explore,research,study find,locate,discover,detect,identify,spot,notice
    search,find,lookup,query,grep,look,scan explain,describe,clarify,explanation,description
    mention,say,tell,state,note,remark answer,reply,respond,response ask,question,prompt,query,inquire
    complain,complaint,object,criticize,dislike warn,warning,alert,caution,notice,notify,notification
    try,attempt,experiment,trial use,utilize,employ,adopt,usage reuse,share,common
    compare,comparison,diff,contrast,versus,vs match,equal,correspond,identical,same,equivalent
    differ,different,distinct,mismatch,diverge,discrepancy,inconsistent count,number,tally,total,amount,quantity
    calculate,compute,derive,computation measure,benchmark,profile,metric,gauge estimate,guess,approximate,roughly
    increase,raise,grow,bump,boost,enlarge,expand,extend decrease,reduce,lower,shrink,cut,lessen,reduction
    limit,cap,bound,ceiling,maximum,threshold,quota,restrict truncate,shorten,trim,cut,clip,crop,abbreviate
    improve,enhance,refine,polish,better,optimize simplify,streamline,simple,simpler
    refactor,restructure,reorganize,rework,rewrite,redesign sort,order,rank,arrange,sequence
    group,cluster,batch,bundle,aggregate filter,narrow,restrict convert,transform,translate,conversion
    parse,decode,deserialize,unmarshal encode,serialize,marshal compress,zip,pack,gzip install,setup,provision
    uninstall,remove upgrade,update,bump downgrade,pin configure,config,setting,option,preference,setup
    connect,link,attach,wire,hook,associate,tie,bind disconnect,detach,unlink sync,synchronize,mirror
    track,monitor,watch,observe,follow,trace log,record,trace,output handle,process,treat,manage,deal
    support,accept,handle override,overwrite,replace,clobber reset,clear,reinitialize refresh,reload,update
    expire,expiry,timeout,lapse,ttl delay,postpone,defer,later lose,loss,lost,missing,vanish,disappear
    missing,absent,lack,omit appear,show,emerge happen,occur,arise cause,reason,culprit,root,source
    affect,impact,influence,effect depend,rely,dependency contain,include,hold,comprise wrap,enclose,surround
    nest,embed,inline expose,reveal,leak,disclose emit,output,print,produce,yield,return throw,raise
    catch,trap,intercept,capture mock,stub,fake,dummy,simulate assert,expect reproduce,repro,replicate
    debug,diagnose,troubleshoot,investigate document,docs,documentation,readme,guide,manual
    summarize,summary,overview,recap,digest,condense click,press,tap,hit,push type,enter,input scroll,swipe
    navigate,browse,visit open,expand,unfold close,collapse,dismiss,fold toggle,switch,flip highlight,emphasize,bold
    align,center,centre,position resize,scale login,signin,logon,authenticate logout,signout register,signup,enroll
    bug,defect,flaw,fault,issue,problem,glitch,regression error,failure,exception,fault fail,break,broken,wrong
    crash,panic,abort,segfault,die hang,freeze,stall,stuck,deadlock,block
    flaky,intermittent,unreliable,unstable,sporadic,nondeterministic race,concurrent,parallel,simultaneous,concurrency
    slow,sluggish,lag,latency,slowness fast,quick,rapid,speed,faster,speedy performance,speed,efficiency,throughput
    wrong,incorrect,invalid,bad,mistaken,erroneous,mistake correct,right,valid,proper,accurate
    succeed,success,pass,green stale,outdated,obsolete,old,expired deprecated,legacy,obsolete,old
    unused,dead,orphan,leftover,unreferenced,unneeded redundant,duplicate,unnecessary,superfluous,needless,extra
    empty,blank null,nil,none,undefined big,large,huge,giant,massive,oversized,bigger
    small,tiny,little,minor,smaller,compact long,lengthy,verbose,wordy,longer short,brief,concise,terse,shorter
    wide,broad,width,wider tall,height,high,higher narrow,thin,slim new,fresh,recent,latest,newer,newest
    old,older,oldest,previous,earlier,prior,former first,initial,original,earliest last,final,latest
    next,following,subsequent current,present,existing,active temporary,transient,ephemeral,scratch,interim
    permanent,persistent,durable whole,entire,full,complete partial,incomplete,unfinished main,primary,principal,major
    optional,voluntary default,fallback,standard automatic,auto,automated manual,hand
    hardcoded,fixed,constant,static,literal dynamic,runtime explicit,deliberate,intentional,purpose
    accidental,unintended,inadvertent,mistake silent,quiet noisy,noise,spam,chatty,clutter,verbose
    confusing,unclear,ambiguous,misleading,vague clear,obvious,evident,readable
    hard,difficult,tricky,complex,complicated easy,simple,trivial,straightforward safe,secure,harmless,safety
    unsafe,dangerous,risky,insecure,risk,hazard,destructive important,critical,crucial,essential,vital,severe
    severity,priority,urgency,importance similar,alike,resemble,analogous unique,distinct visible,shown invisible,hidden
    public,exported private,internal,unexported remote,upstream,origin global,shared strict,rigid
    lenient,loose,relax,tolerant,permissive expensive,costly cheap,inexpensive cost,price,expense,fee,charge,bill,spend
    money,dollar,usd,cash,budget folder,directory,dir subfolder,subdirectory,subdir file,document path,location,place
    filename,basename extension,suffix,ending prefix,start,leading repo,repository,codebase,project
    commit,revision,changeset hash,sha,checksum,digest,fingerprint id,identifier,uuid,key pr,pull,mr
    ticket,issue,task,card,story todo,task,item,chore plan,roadmap,proposal,design,outline
    approach,method,strategy,technique,way option,alternative,choice,variant goal,aim,purpose,objective,intent,target
    reason,rationale,justification,motivation rule,policy,convention,guideline,standard
    constraint,restriction,limitation,caveat drawback,downside,disadvantage,tradeoff,con benefit,advantage,upside,gain
    workaround,hack,stopgap step,stage,phase part,piece,portion,section,segment,chunk,fragment
    result,outcome,output,finding example,sample,instance,demo feature,capability,functionality,ability
    behavior,behaviour version,release,edition function,method,routine,procedure,helper class,type,struct
    field,property,attribute,column,member,key parameter,argument,flag,option,switch variable,var constant,const
    list,array,slice,vector map,dictionary,dict,hashmap,mapping string,text number,integer,digit,numeric,figure
    module,package,library,crate,dependency plugin,extension,addon tool,utility,program,binary,executable
    command,subcommand,cli terminal,console,shell,tty script,program comment,remark,annotation,note,docstring
    test,spec,testcase lint,linter,vet format,layout,style,formatting compile,build pipeline,workflow,ci job,task,worker
    process,daemon,service thread,goroutine,coroutine lock,mutex loop,iterate,iteration,cycle condition,conditional
    hook,callback,handler,listener event,signal interface,api,contract endpoint,route,url link,url,hyperlink,address,uri
    server,backend,host client,frontend database,db,store,storage,datastore table,schema row,record,entry,item
    cache,memoize queue,backlog memory,ram,heap disk,drive,storage size,length,bytes network,connection,internet
    payload,body,content header,heading,title,headline footer,trailer metadata,meta state,status
    snapshot,checkpoint,backup history,log,timeline transcript,conversation,chat,dialog,dialogue,session
    message,text,note prompt,instruction agent,assistant,bot model,llm,ai user,customer,person,people
    author,owner,creator colleague,teammate,coworker team,group account,profile
    password,passphrase,secret,credential,token permission,access,privilege,right vulnerability,exploit,cve,security
    encrypt,cipher,crypto template,boilerplate,scaffold,skeleton pattern,regex,glob,wildcard placeholder,dummy
    prototype,poc,spike,draft environment,env machine,computer,host,laptop,box container,docker,image
    mac,macos,osx,darwin platform,os label,caption,title,text,wording wording,phrasing,phrase,term,terminology,word
    tag,label,badge,chip,pill button,control dialog,modal,popup,overlay menu,dropdown,picker,selector tooltip,hint,hover
    toast,notification,banner,snackbar page,screen,view panel,pane,sidebar,drawer card,tile,box tab,section
    navbar,navigation,nav icon,symbol,glyph,emoji,logo image,picture,photo,screenshot,pic chart,graph,plot,diagram
    color,colour,shade,hue,tint gray,grey theme,style,appearance,look font,typeface,typography
    spacing,padding,margin,gap,whitespace,space border,outline,edge,frame background,backdrop
    spinner,loader,progress,loading checkbox,tick,checkmark form,input ui,interface,gui,ux top,upper bottom,lower
    middle,center,centre website,site,web email,mail line,row newline,linebreak uppercase,capital,capitalize,caps
    quote,quotation bracket,parenthesis,brace,paren dash,hyphen dot,period typo,misspelling,spelling
    time,duration,elapsed date,timestamp,day second,sec minute,min hour,hr millisecond,ms interval,period,frequency
    often,frequent,regularly percent,percentage,ratio,share,proportion,rate score,rating,grade,mark average,mean,median
    sum,total category,kind,type,sort,class level,tier,depth scope,range,extent source,origin target,destination
    parent,ancestor child,descendant license,licence organize,organise initialize,initialise normalize,normalise
    optimize,optimise customize,customise,custom recognize,recognise catalog,catalogue define,definition,declare
    apply,application assume,assumption,suppose,presume permit,permission submit,submission receive,receipt,get,obtain
    resolve,resolution execute,execution verify,verification modify,modification specify,specification,specific
    classify,classification,categorize identify,identification notify,notification recover,recovery,restore
    discover,discovery deliver,delivery expand,expansion extend,extension divide,division
    collide,collision,conflict,clash,overlap exclude,exclusion include,inclusion conclude,conclusion consume,consumption
    interrupt,disrupt grow,growth think,believe,thought,opinion remember,recall,memory,remind
    understand,comprehend,grasp learn,study teach,instruct,train,coach talk,speak,discuss,chat help,assist,aid,support
    give,provide,supply,offer buy,purchase,order sell,sale pay,payment like,enjoy,love,fond,favorite,favourite
    hate,dislike worry,concern,fear,afraid,anxious happy,glad,pleased sad,unhappy,upset angry,annoyed,frustrated
    surprise,unexpected,strange,odd,weird good,great,fine,nice,excellent bad,poor,terrible,awful
    job,work,career,occupation,profession,employment company,business,firm,organization,employer meeting,appointment
    trip,travel,journey,vacation,holiday,visit home,house,apartment car,vehicle,automobile bike,bicycle,cycling
    child,kid mother,mom,mum father,dad spouse,wife,husband,partner friend,buddy,pal doctor,physician
    ill,sick,illness,disease food,meal,dish movie,film song,music,track book,novel shop,store city,town country,nation
    hobby,pastime gift,present exercise,workout zero,0 one,1,single two,2,pair,twice,double three,3 four,4 five,5 six,6
    seven,7 eight,8 nine,9 ten,10 twelve,12,dozen twenty,20 thirty,30 fifty,50 hundred,100 thousand,1000
    multiple,several,various
"""


@cache
def _by_start() -> dict[str, list[tuple[str, list[str]]]]:
    """Return each word with its group, by the two letters that its stem shares. That spares stemming them all."""
    found: dict[str, list[tuple[str, list[str]]]] = {}
    for group in (entry.split(",") for entry in _GROUPS.split()):
        for word in group:
            found.setdefault(word[:2], []).append((word, group))
    return found


@lru_cache(maxsize=1000)
def of(term: str) -> tuple[str, ...]:
    """Return the terms that can stand for this one."""
    groups = (group for word, group in _by_start().get(term[:2], ()) if stem(word) == term)
    others = (stem(word) for group in groups for word in group)
    return tuple(other for other in dict.fromkeys(others) if other != term)
